"""The `streamhd` command: its subcommands, and how it ends."""

import io
import signal
import sys

import typer

from streamhd.cli import demo, listening, teaching
from streamhd.cli.text import note
from streamhd.errors import StreamHDError

app = typer.Typer(
    help="Teach a word from one to three examples, and find it in a live stream.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    teaching.teach,
    teaching.train,
    listening.classify,
    listening.listen,
    teaching.words,
    teaching.forget,
    listening.devices,
):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A script starts its background jobs deaf to Ctrl-C, and a microphone should not outlive it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="streamhd")
    except StreamHDError as error:
        note(f"error: {error}")
        sys.exit(1)
