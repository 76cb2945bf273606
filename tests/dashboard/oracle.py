"""What the Python API gives for an address of the page."""

import ast
import re

import kmesn
from kmesn.dashboard.choices import FOCUS

_WORDS = {"on": True, "off": False, "none": None}
_SCHEMES = {"kfold": kmesn.KFold, "accumulative": kmesn.Accumulative, "walk": kmesn.WalkForward}


def settings_in(query, data):
    values = dict(kmesn.explore(data).store.experiment.values)  # an address holds only changes
    for name, text in query.items():
        if name not in ("data", "tab", "theme", *FOCUS):
            values[name] = ast.literal_eval(text) if text[0].isdigit() else _WORDS.get(text, text)
    return values


def scores(values, data):
    """The KM-ESN's and the basic ESN's error and MSE, as the Overview should print them."""
    kind = {"classification": kmesn.ESNClassifier, "regression": kmesn.ESNRegressor}.get(
        data.task.split("_")[-1], kmesn.ESNForecaster
    )
    model = kind(**{name: values[name] for name in kind().get_params() if name in values})
    model.n_clusters = min(model.n_clusters, model.n_reservoir)
    options = {"gap": values["gap"], "over": "time" if values.get("over") == "time" else "auto"}
    options |= {"validation_size": values["block"]} if values["block"] else {}
    if values["scheme"] == "single":
        cv = kmesn.SingleSplit(**options)
    else:
        cv = _SCHEMES[values["scheme"]](values["folds"], **options)
    stages = kmesn.Stages(data, groups=data.groups if values.get("grouped") else False)
    style = ".2%" if kind is kmesn.ESNClassifier else ".4g"

    def printed(weights):
        twin = kmesn.matched(model, stages, cv=cv, input_init=weights)
        result = kmesn.cross_validate(twin, stages, cv=cv, strict=values["strict"])
        return f"{float(result.error.mean()):{style}} MSE {float(result.mse.mean()):.4g}"

    while True:
        try:
            return {"KM-ESN": printed("kmeans"), "Basic ESN": printed("random")}
        except ValueError as error:  # on the page, K stops at the number of distinct frames
            if not (most := re.search(r"more than the (\d+) distinct", str(error))):
                raise
            model.n_clusters = int(most[1])


def sees_scores(visitor, expected):
    def check():
        for name, text in expected.items():
            assert visitor.tile(name).locator("..").inner_text().split("\n")[-1] == text

    visitor.until(check)


def agrees(visitor, data):
    """The Overview shows what the API gives for the settings in the address."""
    visitor.settle()
    sees_scores(visitor, scores(settings_in(visitor.query, data), data))
