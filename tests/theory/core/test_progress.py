"""Long work shows one line to someone who watches, and nothing otherwise."""

import io
import sys
import threading

import pytest
import sympy

from theory import core
from theory.core import progress


class Screen(io.StringIO):
    def __init__(self, terminal=True):
        super().__init__()
        self.terminal, self.drawn = terminal, threading.Event()

    def isatty(self):
        return self.terminal

    def write(self, text):
        if text.strip():
            self.drawn.set()
        return super().write(text)


class Notebook(Screen):
    __module__ = "ipykernel.iostream"


def result_that(act):
    class Acting(core.Method):
        def digits(self, values, digits):
            act()
            return sympy.S.Zero

    return core.Result(lambda _: 0, sympy.Symbol("slow"), [core.ALPHA], source="", status="exact", method=Acting())


@pytest.mark.parametrize("screen", [Screen(), Notebook(terminal=False)])
@pytest.mark.parametrize("interrupted", [False, True])
def test_long_work_says_what_it_does_and_clears_its_line(screen, interrupted, monkeypatch):
    screen = type(screen)(screen.terminal)
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "DELAY", 0)

    def act():
        with progress.stage("waiting"):
            assert screen.drawn.wait(60)
        if interrupted:
            raise KeyboardInterrupt

    if interrupted:
        with pytest.raises(KeyboardInterrupt):
            result_that(act)([1, 2, 3])
    else:
        result_that(act)([1, 2, 3])
    *_, line, blank, rest = screen.getvalue().split("\r")
    assert line.endswith(" s, waiting, point 1 of 3: slow")
    assert (blank, rest) == (" " * len(line), "")
    assert "\n" not in screen.getvalue()


@pytest.mark.parametrize(("terminal", "delay"), [(False, 0), (True, 3600)])
def test_nothing_is_written_to_a_file_or_for_short_work(terminal, delay, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Screen(terminal))
    monkeypatch.setattr(progress, "DELAY", delay)
    assert result_that(lambda: screen.drawn.wait(0.5))(1) == 0
    assert screen.getvalue() == ""
