"""Where progress is shown."""

from rich.console import Console

CONSOLE = Console(stderr=True)
