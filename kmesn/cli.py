"""The command line. Each command imports what it needs, so that --help answers at once."""

import inspect
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

app = typer.Typer(
    help="See, tune and teach Echo State Networks with K-Means input weights.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_DATA = "A file, a folder, or a built-in set such as door, japanese_vowels, digits or co2."
Data = Annotated[str, Argument(help=_DATA)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Horizon = Annotated[
    int | None, Option(min=1, help="Steps to forecast; a 20th of the series if unset.")
]


def _column(text: str) -> str | int | bool:
    return False if text == "none" else int(text) if text.isdigit() else text


def _frame_shape(text: str) -> tuple[int, ...]:
    return tuple(int(size) for size in text.lower().split("x"))


_COLUMN = "by name, by position from 0, or none."
_READER_OPTIONS: dict[str, tuple[Any, str]] = {  # those of load_data
    "test": (str, "The test file; by default a _TRAIN file's _TEST twin."),
    "task": (str, "classification, regression, forecasting or unlabelled."),
    "target": (_column, f"The column to predict: {_COLUMN}"),
    "sequence_id": (_column, f"The column that says which sequence a row is in: {_COLUMN}"),
    "time": (_column, f"The column that orders the rows: {_COLUMN}"),
    "groups": (_column, f"The column of people or cameras to validate across: {_COLUMN}"),
    "channels": (lambda text: [_column(c) for c in text.split(",")], "The input columns: a,b,c."),
    "labels": (str, "A table of a video's labelled time ranges."),
    "frame_shape": (_frame_shape, "The size of pictures, such as 30x30."),
    "layout": (str, "rows if each row is a series, or columns."),
    "decimal": (str, "The decimal mark."),
    "encoding": (str, "The text encoding."),
    "sheet": (str, "The sheet of a workbook."),
    "header": (bool, "Whether the first row holds names."),
    "dayfirst": (bool, "Whether 01/02 is the first of February."),
    "channels_first": (bool, "Whether arrays are (channels, time)."),
    "padding": (bool, "Whether trailing NaN or zeros are padding."),
}


def _reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the readers' options, which reach it as one dict called `reader`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _READER_OPTIONS}
        command(**arguments, reader={k: v for k, v in given.items() if v is not None})

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "reader"]
    for name, (kind, text) in _READER_OPTIONS.items():
        parser = {} if kind is bool else {"parser": kind, "metavar": "TEXT"}
        value: Any = bool | None if kind is bool else Any
        annotation = Annotated[value, Option(help=text, **parser)]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, keyword, default=None, annotation=annotation))
    vars(with_options)["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_options


@app.command()
@_reading
def serve(
    data: Annotated[str | None, Argument(help=_DATA)] = None,
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on.")] = 5006,
    address: Annotated[str, Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    origin: Annotated[list[str] | None, Option(help="The host:port that visitors type.")] = None,
    password: Annotated[
        str | None, Option(envvar="KMESN_PASSWORD", help="Ask for a login.")
    ] = None,
    show: Annotated[bool, Option(help="Open a browser.")] = True,
    prefix: Annotated[str, Option(help="The path to serve under, such as /esn.")] = "",
    *,
    reader: dict[str, Any],
) -> None:
    """Open the dashboard, on built-in data or on yours."""
    from .dashboard.server import serve_dashboard

    serve_dashboard(data, reader, address, port, origin or [], password, show, prefix)


@app.command("inspect")
@_reading
def inspect_data(data: Data, as_json: AsJson = False, *, reader: dict[str, Any]) -> None:
    """Show how the data is read: its task, its size and each column's role."""
    from .data import load_data

    _print(load_data(data, **reader).summary(), as_json)


@app.command()
@_reading
def fit(
    data: Data,
    out: Annotated[Path | None, Option(dir_okay=False, help="Save the model here.")] = None,
    tune: Annotated[bool, Option("--tune", help="Choose the settings by validation.")] = False,
    time_budget: Annotated[float | None, Option(help="Seconds for --tune to aim for.")] = None,
    trials: Annotated[
        Path | None, Option(dir_okay=False, help="Save --tune's trials as CSV.")
    ] = None,
    settings: Annotated[list[str] | None, Option("--set", help="Such as leakage=0.1.")] = None,
    folds: Annotated[int | None, Option(min=2, help="The number of k-fold blocks.")] = None,
    horizon: Horizon = None,
    seed: Annotated[int, Option(min=0, help="The seed of the weights and of K-Means.")] = 0,
    as_json: AsJson = False,
    *,
    reader: dict[str, Any],
) -> None:
    """Cross-validate and train a model, and score it on the test split if there is one."""
    if not tune and (trials or time_budget):
        raise ValueError("--trials and --time-budget need --tune.")
    for path in filter(None, (out, trials)):  # checked now, so that no finished work is lost
        if not path.resolve().parent.is_dir():
            raise ValueError(f"Can't write {path}: its folder does not exist.")
        if path.resolve() in [
            Path(source).resolve() for source in (data, reader.get("test", data))
        ]:
            raise ValueError(f"{path} is the data itself. Choose another name.")
    fixed = {"random_state": seed} | dict(map(_setting, settings or []))

    from .data import load_data
    from .data.export import to_csv
    from .estimators.choosing import held_out_error
    from .estimators.files import save_model
    from .inspection.tables import trial_table
    from .selection.training import train

    dataset = load_data(data, **reader)
    model, report = train(dataset, fixed, folds, horizon, tune, time_budget)
    if out:
        save_model(model, out)
    if trials:
        trials.write_text(to_csv(trial_table(model.search_results_)), encoding="utf-8")
    _print(report | {"test_error": held_out_error(model, dataset)}, as_json)


@app.command()
@_reading
def predict(
    model: Annotated[Path, Argument(help="A file from kmesn fit --out, or from the dashboard.")],
    data: Data,
    horizon: Horizon = None,
    *,
    reader: dict[str, Any],
) -> None:
    """Print a model's predictions as CSV. Columns are matched by name."""
    from .data import load_data
    from .data.export import to_csv
    from .estimators.files import load_model
    from .inspection.tables import prediction_table

    fitted = load_model(model)
    like_training = {
        "task": "forecasting" if type(fitted).__name__ == "ESNForecaster" else "unlabelled",
        "channels": fitted.channel_names_,
        "frame_shape": fitted.source_.get("frame_shape"),
        "test": False,
    }
    dataset = load_data(data, **like_training | reader)
    sys.stdout.buffer.write(to_csv(prediction_table(fitted, dataset, horizon)).encode())


@app.command()
def reproduce(
    study: Annotated[str, Argument(help="door, datasets, forecasting or vowels.")],
    out: Annotated[Path, Option(file_okay=False, help="The folder for the results.")] = Path(
        "results"
    ),
    data: Annotated[Path | None, Option(exists=True, help="A folder with the real data.")] = None,
    quick: Annotated[bool, Option("--quick", help="A small version, in seconds.")] = False,
    seeds: Annotated[int | None, Option(min=1, help="How many seeds to average.")] = None,
    sets: Annotated[str | None, Option(help="Only these data sets, such as JPVOW,ECG.")] = None,
    sizes: Annotated[str | None, Option(help="Reservoir sizes, such as 50,400.")] = None,
) -> None:
    """Run one of the papers' experiments. After an interruption, the same command resumes it."""
    if sizes and not all(size.strip().isdigit() for size in sizes.split(",")):
        raise ValueError(f"--sizes must be whole numbers, such as 50,400, not {sizes!r}.")
    from .experiments import reproduce as run

    written = run(
        study,
        out,
        data=data,
        quick=quick,
        seeds=seeds,
        sets=sets.split(",") if sets else None,
        sizes=[int(size) for size in sizes.split(",")] if sizes else None,
    )
    print(*written, sep="\n")


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--set takes name=value, such as leakage=0.1, not {text!r}.")
    for number in (int, float):
        with suppress(ValueError):
            return name, number(value)
    return name, {"true": True, "false": False, "none": None}.get(value.lower(), value)


def _print(facts: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    for name, value in facts.items():
        if isinstance(value, dict):
            value = [f"{key or '(no name)'}: {entry}" for key, entry in value.items()]
        if isinstance(value, list):
            more = [f"… and {len(value) - 24} more"] * (len(value) > 24)
            value = ("\n" + " " * 16 if name == "notes" else ", ").join(map(str, value[:24] + more))
        if value not in (None, ""):
            text = f"{value:.4g}" if isinstance(value, float) else str(value)
            printable = "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
            print(f"{name.replace('_', ' '):16}{printable}")


def main() -> None:
    try:
        app()
    except (ValueError, OSError, MemoryError) as error:
        sys.exit(f"Error: {str(error) or 'out of memory'}")
