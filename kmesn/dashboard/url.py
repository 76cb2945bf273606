"""The URL is the experiment: it holds the data set's name and each setting that was changed."""

from __future__ import annotations

from urllib.parse import urlencode

from .choices import as_text, from_text
from .experiment import Experiment


def query_for(experiment: Experiment, opening: Experiment, served: bool, tab: str) -> str:
    """`served` says that this is the data which the server was started with."""
    workspace = experiment.workspace
    query = {} if served else {"data": workspace.data.name if workspace.builtin else "upload"}
    for name, value in experiment.values.items():
        if value != opening.values[name] or name == "random_state":
            query[name] = as_text(value)
    return "?" + urlencode(query | ({"tab": tab} if tab else {}))


def restored(
    opening: Experiment, query: dict[str, str], ignored: list[str]
) -> tuple[Experiment, str]:
    """The experiment that `query` describes, and a message about whatever was not used."""
    values, ignored = {}, list(ignored)
    for name, text in query.items():
        try:
            if name not in opening.values:
                raise ValueError(name)
            values[name] = from_text(name, text)
        except ValueError:
            ignored.append(f"{name}={text}"[:60])
    message = f"Ignored in the address: {', '.join(ignored[:12])}." if ignored else ""
    return opening.changed(**values), message
