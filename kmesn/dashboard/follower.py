"""Keeps a result up to date. It is out of date whenever it answers another question than the one
that the controls now ask, so there is no flag that could be left standing."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .jobs import Job, Show
from .screen import Screen

Question = tuple[Any, ...]


class Follower:
    """Calls ``compute(*question)`` on a worker, and ``show(result, *question)`` on the page.

    `rough` turns a question into one that is answered sooner, and `changed` is called whenever
    there is a new answer or a failure.
    """

    def __init__(
        self,
        screen: Screen,
        compute: Callable[..., Any],
        show: Callable[..., Any],
        changed: Callable[[], Any],
        rough: Callable[[Question], Question] = lambda question: question,
    ) -> None:
        self._compute, self._show, self._changed, self._rough = compute, show, changed, rough
        self._job = Job(screen)
        self._wanted: Question = ()
        self._requested: Question | None = None
        self._failure: tuple[Question | None, str] = None, ""
        self._n_answers = 0
        self.answered: Question | None = None

    @property
    def problem(self) -> str:
        return self._failure[1] if self._failure[0] == self._wanted else ""

    @property
    def stale(self) -> int:
        """0 if the answer is current. Otherwise it differs from one outdated answer to the next."""
        current = self.answered in (self._wanted, self._rough(self._wanted)) and not self.problem
        return 0 if current else 1 + self._n_answers

    def ask(self, question: Question) -> None:
        self._wanted = question
        if question == self.answered or self.problem:
            self.pause()
        elif question != self._requested:
            self._requested = question
            self._submit(question)

    def pause(self) -> None:
        self._requested = None
        self._job.cancel()

    def _submit(self, question: Question) -> None:
        def work(report: Show) -> tuple[Question, Any]:
            if (rough := self._rough(question)) != question:
                with suppress(ValueError):  # a sample may be too small for these settings
                    report((rough, self._compute(*rough)))
            return question, self._compute(*question)

        def fail(message: str) -> None:
            if message:
                self._failure = question, message
                self._changed()

        self._failure = None, ""
        self._job.submit(work, self._arrive, fail)

    def _arrive(self, answer: tuple[Question, Any]) -> None:
        self.answered, self._n_answers = answer[0], self._n_answers + 1
        self._show(answer[1], *answer[0])
        self._changed()
