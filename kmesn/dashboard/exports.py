"""What a visitor can take away: a script that gives the same numbers, and a report."""

from __future__ import annotations

from .. import plots
from ..core.settings import settings_of
from ..inspection.folds import describe_folds
from ..inspection.frames import order_clusters
from ..inspection.mistakes import confusion
from ..plots.report import html_page, table
from ..plots.style import escape, shown
from .choices import CHOICES, LABELLED
from .experiment import Experiment
from .records import Record


def script(e: Experiment, tested: bool) -> str:
    """Python source. Names from the data enter it only as string literals, through `repr`."""
    code = e.workspace.code or "kmesn.load_data(...)  # put the data that you explored here"
    settings = "".join(f"    {name}={value!r},\n" for name, value in settings_of(e.model).items())
    lines = [
        *(["from pathlib import Path", ""] if "Path(" in code else []),
        "import kmesn",
        "",
        f"data = {code}",
        f"model = kmesn.{type(e.model).__name__}(\n{settings})",
    ]
    if e.workspace.data.task not in LABELLED:
        return "\n".join(
            [*lines, f"print(kmesn.elbow(data, {e.sse().n_clusters.values.tolist()}, model))", ""]
        )
    style = ".4g" if e.workspace.class_names is None else ".2%"
    groups = {True: ", groups=data.groups", False: ", groups=False", None: ""}[
        e.values.get("grouped")
    ]
    lines += [
        f"cv = kmesn.{e.cv!r}",
        f"stages = kmesn.Stages(data{groups})",
        "",
        'for name, weights in (("KM-ESN", "kmeans"), ("Basic ESN", "random")):',
        "    twin = kmesn.matched(model, stages, cv=cv, input_init=weights)",
        f"    result = kmesn.cross_validate(twin, stages, cv=cv, strict={e.strict})",
        "    error, mse = float(result.error.mean()), float(result.mse.mean())",
        f'    print(f"{{name}}: {{error:{style}}}, MSE {{mse:.4g}}")',
    ]
    if tested:
        final, test = e.values["final"], "data.X_test" + ", data.y_test" * (e.stages.y is not None)
        from_folds = f"kmesn.fit_cv(model, stages, cv=cv, final={final!r}, strict={e.strict})"
        lines += [
            "",
            f"fitted = {'model.fit(stages)' if final == 'retrain' else from_folds}",
            f'print(f"Test: {{fitted.error({test}):{style}}}")',
        ]
    return "\n".join([*lines, ""])


def looks(record: Record) -> str:
    """A table of each time that the test split was scored, the latest first."""
    rows = [
        (
            number,
            shown(test.error, test.name),
            shown(test.validation_error, test.name),
            "the present ones"
            if test.experiment == record.experiment
            else test.settings + " (on an earlier reading of the data)" * (test.experiment is None),
        )
        for number, test in enumerate(record.tests, 1)
    ]
    return table(rows[::-1], ("Look", "Test", "Validation", "Settings"))


def report(record: Record) -> str:
    """One HTML page that opens offline."""
    e = record.experiment
    data, names, clusters = e.workspace.data, e.workspace.class_names, e.clusters()
    summary, elbow = data.summary(), plots.Elbow(e.sse())
    elbow.mark(clusters.sizes["cluster"], clusters.sse)
    elbow.caption = "Past the bend, more add little."
    facts = [
        (key.capitalize(), summary[key]) for key in ("task", "sequences", "frames", "channels")
    ]
    facts += [
        (k, ", ".join(v[:50]))
        for k, v in (("Channel names", data.channel_names), ("Classes", names))
        if v
    ]
    parts: list[plots.Chart | str] = [escape(data.description), table(facts)]
    if data.task in LABELLED:
        km, basic, own = e.validation("kmeans"), e.validation("random"), e.validation()
        name = km.error.long_name
        scores = [
            (title, shown(float(r.error.mean()), name), shown(float(r.mse.mean())))
            for title, r in (("KM-ESN", km), ("Basic ESN", basic))
        ]
        parts += [
            *[f"<h2>Test split</h2>{looks(record)}"] * bool(record.tests),
            "<h2>Cross-validation</h2>" + table(scores, ("", name, "MSE")),
            escape(e.caveat()),
            plots.FoldScores(km.error, basic.error),
            plots.SchemeDiagram(describe_folds(e.model, e.stages, cv=e.cv)),
        ]
        if names:
            parts.append(
                plots.Confusion(confusion(own), names).named(
                    plots.Confusion.title, "Out-of-fold answers."
                )
            )
        else:
            parts.append(
                plots.Backtest(data.X[0], own)
                if data.task == "forecasting"
                else plots.Agreement(own)
            )
    parts += [
        "<h2>Centroids</h2>",
        plots.Centroids(
            clusters,
            data.frame_shape,
            names,
            order_clusters(clusters, "class"),
            like=e.workspace.typical_frames,
        ),
        elbow,
        "<h2>Settings</h2>"
        + table((CHOICES[k].label, CHOICES[k].shown(v)) for k, v in e.values.items()),
        f"<h2>Script</h2><pre>{escape(script(e, record.test is not None))}</pre>",
    ]
    return html_page(f"kmesn report: {data.name}", parts)
