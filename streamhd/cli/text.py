"""Lines for people and for programs. Users' text stays text in both."""

import json
import sys
import unicodedata
from typing import Any

_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: object) -> str:
    """Spell out each character that a terminal would obey, or that would break the line."""
    return "".join(ascii(c)[1:-1] if _is_command(c) else c for c in str(text))


def _is_command(character: str) -> bool:
    breaks = unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
    return breaks or unicodedata.bidirectional(character) in _REORDERING


def result(*columns: object) -> None:
    print("\t".join(map(printable, columns)), flush=True)


def json_result(fields: dict[str, Any]) -> None:
    rounded = {name: round(v, 6) if isinstance(v, float) else v for name, v in fields.items()}
    print(json.dumps(rounded), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
