"""What a visitor can take away: a script that gives the same numbers, and a report."""

from __future__ import annotations

from .. import plots
from ..inspection.folds import describe_folds
from ..inspection.frames import order_clusters
from ..inspection.mistakes import confusion
from ..plots.style import shown
from .choices import CHOICES, LABELLED, as_text
from .experiment import Experiment


def script(e: Experiment) -> str:
    """Python source. Names from the data enter it only as string literals, through `repr`."""
    code = e.workspace.code or "kmesn.load_data(...)  # put the data that you explored here"
    settings = "".join(f"    {name}={value!r},\n" for name, value in e.model._params().items())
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
    rate = e.workspace.class_names is not None
    groups = {True: ", groups=data.groups", False: ", groups=False", None: ""}[
        e.values.get("grouped")
    ]
    lines += [
        f"cv = kmesn.{e.cv!r}",
        f"stages = kmesn.Stages(data{groups})",
        "",
        'for name, weights in (("KM-ESN", "kmeans"), ("Basic ESN", "random")):',
        "    twin = kmesn.matched(model, stages, cv=cv, input_init=weights)",
        f"    result = kmesn.cross_validate(twin, stages, cv=cv, strict={e.values['strict']})",
        "    error, mse = float(result.error.mean()), float(result.mse.mean())",
        f'    print(f"{{name}}: {{error:{".2%" if rate else ".4g"}}}, MSE {{mse:.4g}}")',
    ]
    return "\n".join([*lines, ""])


def report(e: Experiment) -> str:
    """One HTML page that opens offline."""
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
    parts: list[plots.Chart | str] = [plots.escape(data.description), plots.table(facts)]
    if data.task in LABELLED:
        km, basic, own = e.validation("kmeans"), e.validation("random"), e.validation()
        name = km.error.long_name
        scores = [
            (title, shown(float(r.error.mean()), name), shown(float(r.mse.mean())))
            for title, r in (("KM-ESN", km), ("Basic ESN", basic))
        ]
        parts += [
            "<h2>Cross-validation</h2>" + plots.table(scores, ("", name, "MSE")),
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
        plots.Centroids(clusters, data.frame_shape, names, order_clusters(clusters, "class")),
        elbow,
        "<h2>Settings</h2>"
        + plots.table((CHOICES[k].label, as_text(v)) for k, v in e.values.items()),
        f"<h2>Script</h2><pre>{plots.escape(script(e))}</pre>",
    ]
    return plots.html_page(f"kmesn report: {data.name}", parts)
