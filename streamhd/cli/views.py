"""How events are shown: as JSON, as plain lines, or live on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from streamhd.cli.text import json_result, note, printable, result
from streamhd.recognition.events import Detection, Event, Fault, Gap, Hypothesis, State

GUESS_SHOWN = 0.6  # seconds


@contextmanager
def view(*, as_json: bool, partial: bool) -> Iterator[Callable[..., None]]:
    if sys.stdout.isatty() and not as_json:
        screen = Screen()
        with Live(screen, console=screen.console, transient=True, refresh_per_second=8):
            yield screen.show
        return

    def show(event: Event, file: Path | None = None) -> None:
        if isinstance(event, Hypothesis) and not partial:
            return
        if as_json:
            _as_json(event, file)
        else:
            _as_line(event)

    yield show


def _as_json(event: Event, file: Path | None) -> None:
    fields = {name: value for name, value in asdict(event).items() if value != {}}
    json_result(
        {"event": type(event).__name__.lower(), **fields, **({"file": str(file)} if file else {})}
    )


def _as_line(event: Event) -> None:
    if isinstance(event, Detection):
        result(f"{event.start:.2f}", f"{event.end:.2f}", event.label, f"{event.score:.3f}")
    elif isinstance(event, Hypothesis):
        result(f"{event.start:.2f}", "...", event.label, f"{event.score:.3f}")
    elif isinstance(event, State):
        result(f"{event.start:.2f}", "...", event.label or "(none)", f"{event.score:.3f}")
    else:
        note(_lost(event))


def _lost(event: Gap | Fault) -> str:
    if isinstance(event, Fault):
        return printable(f"{event.sensor or 'skipped'}: {event.message}")
    return f"input was lost from {event.start:.2f} to {event.end:.2f} s"


class Screen:
    """Each word on a line of its own, and the running guess below them."""

    def __init__(self) -> None:
        self.console = Console()
        self._guess, self._guessed_at = "", 0.0

    def show(self, event: Event, file: Path | None = None) -> None:
        if isinstance(event, Hypothesis):
            self._guess, self._guessed_at = printable(event.label), self.console.get_time()
        elif isinstance(event, Detection):
            self._guess = ""
            times = f"{event.start:8.2f} to {event.end:.2f} s  "
            word, score = (printable(event.label), "bold green"), (f"  {event.score:.2f}", "dim")
            self.console.print(Text.assemble(times, word, score))
        elif isinstance(event, State):
            self.console.print(
                Text(f"{event.start:8.2f} s  now {printable(event.label or '(none)')}", "cyan")
            )
        else:
            self.console.print(Text(_lost(event), "yellow"))

    def __rich__(self) -> Text:
        fresh = self._guess and self.console.get_time() - self._guessed_at < GUESS_SHOWN
        return Text(f"  {self._guess}?", "yellow") if fresh else Text("  listening", "dim")
