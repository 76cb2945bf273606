"""What all views share: parts that follow the experiment, dim while stale, and explain failures."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...plots import Chart
from ...plots.picking import on_pick
from ...plots.style import NEUTRAL
from ..browser import Saver
from ..choices import LABELLED
from ..experiment import Experiment
from ..follower import Follower, Question
from ..parts import Card, ChartCard, Headline, banner, column, text
from ..store import Store
from ..widgets import Control, menu

_NO_TARGETS = (
    "This data has no targets, so there is nothing to score. Load it with a target, or as a series "
    "to forecast, in the Data tab."
)


class _Followed(NamedTuple):
    follower: Follower
    ask: Callable[[], Question]
    parts: tuple[Card | Headline, ...]
    estimated: tuple[Card | Headline, ...]


class View:
    """`build` returns the content, and says through `follow` what each part is computed from."""

    needs_targets = False

    def __init__(self, store: Store, saver: Saver) -> None:
        self.store, self.screen, self.workspace = store, store.screen, store.experiment.workspace
        self.data, self.names = self.workspace.data, self.workspace.class_names
        self.labelled = self.data.task in LABELLED
        self.saver = saver
        self.note = ""  # about the results on show
        self._followed: list[_Followed] = []
        self._controls: list[Control] = []
        self._banner = text()
        self._empty = self.needs_targets and not self.labelled
        content = [text(banner(_NO_TARGETS, NEUTRAL))] if self._empty else self.build()
        self.panel = column(self._banner, *content)

    def build(self) -> list[Any]:
        raise NotImplementedError

    def draw(self) -> None:
        """Show what takes no work. It is called after each change to the store."""

    def show(self, visible: bool) -> None:
        """Only a visible view computes."""
        self.panel.visible = visible
        if not visible or self._empty:
            for followed in self._followed:
                followed.follower.pause()
            return
        for followed in self._followed:
            followed.follower.ask(followed.ask())
        for control in self._controls:
            control.refresh()
        self.draw()
        self._mark_stale_parts()

    def follow(
        self,
        compute: Callable[..., Any],
        show: Callable[..., Any],
        *parts: Card | Headline,
        on: Callable[[Experiment], Experiment] = lambda experiment: experiment,
        also: Callable[[], tuple[Any, ...]] = tuple,
        estimate: tuple[Card | Headline, ...] = (),
    ) -> None:
        """Keep ``show(compute(e, *more), e, *more)`` up to date.

        `on` leaves of the experiment what matters to it, and `also` gives the further arguments.
        On large data, the parts in `estimate` are first answered from a sample.
        """

        def rough(question: Question) -> Question:
            return (question[0].estimated(), *question[1:]) if estimate else question

        follower = Follower(self.screen, compute, show, lambda: self.show(True), rough)
        self._followed.append(
            _Followed(follower, lambda: (on(self.store.experiment), *also()), parts, estimate)
        )

    def card(
        self, chart: Chart, *content: Any, span: tuple[int, int] = (4, 1), corner: Any = None
    ) -> ChartCard:
        return ChartCard(self.screen, self.saver, chart, *content, span=span, corner=corner)

    def on_pick(self, card: ChartCard, action: Callable[[Any], Any]) -> None:
        on_pick(card.chart, lambda key: self.screen.act(lambda: action(key)))

    def add(self, control: Control) -> Any:
        self._controls.append(control)
        return control.widget

    def chooser(
        self, name: str, label: str, options: Mapping[str, Any], default: str = "", **look: Any
    ) -> tuple[Any, Callable[[], Any]]:
        """A menu for one of the `FOCUS` names, and a function that gives the chosen value."""

        def chosen() -> str:
            text = self.store.record.focus.get(name, "")
            return text if text in options else default or next(iter(options))

        names = {text: text for text in options}
        control = menu(
            self.screen, label, names, chosen, lambda v: self.store.look(**{name: v}), **look
        )
        return self.add(control), lambda: options[chosen()]

    def _mark_stale_parts(self) -> None:
        problems = [f.follower.problem for f in self._followed if f.follower.problem]
        self._banner.html = banner(problems[0]) if problems else banner(self.note, NEUTRAL)
        for part in dict.fromkeys(part for followed in self._followed for part in followed.parts):
            own = [followed for followed in self._followed if part in followed.parts]
            sampled = [f for f in own if f.follower.answered and f.follower.answered[0].sampled]
            left_out = any(part not in followed.estimated for followed in sampled)
            stale = sum(f.follower.stale for f in own) or int(left_out or bool(self.store.loading))
            if isinstance(part, Headline):
                part.refresh(
                    stale, waiting=not (own[0].follower.answered or own[0].follower.problem)
                )
            else:
                present = self.store.experiment
                part.refresh(stale, None if stale else present.estimated() if sampled else present)
