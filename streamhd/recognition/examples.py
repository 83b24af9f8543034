"""A user's examples: checked, and found in folders."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from streamhd.errors import InputError
from streamhd.features.voice import find_voice
from streamhd.files.audio import Pathish, blaming
from streamhd.sound import RATE

LONGEST_LABEL = 200
LONGEST_TAKE, LONGEST_VOICE, SHORTEST_VOICE = 60, 8, 0.1  # seconds
AUDIO_SUFFIXES = {
    *(".3gp", ".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".caf", ".flac", ".m4a", ".mka"),
    *(".mov", ".mp2", ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".w64", ".wav", ".wave", ".webm"),
    *(".wma", ".wv"),
}


@dataclass(frozen=True, eq=False)
class Example:
    """One take of a word, whole, as sound."""

    label: str
    sound: np.ndarray

    @cached_property
    def voice(self) -> slice:
        # A stored take must stay usable even if a later release would no longer accept it.
        return find_voice(self.sound) or slice(0, len(self.sound))


def clean_label(label: str) -> str:
    """One spelling for a label, whether it was typed or read from a folder's name on macOS."""
    if not isinstance(label, str) or not 0 < len(label.strip()) <= LONGEST_LABEL:
        shown = repr(label)[:40]
        raise InputError(f"a label must be text of 1 to {LONGEST_LABEL} characters, not {shown}")
    return unicodedata.normalize("NFC", label.strip())


def check_take(sound: np.ndarray) -> None:
    """Refuse sound that cannot serve as an example."""
    if len(sound) > LONGEST_TAKE * RATE:
        raise InputError(f"longer than {LONGEST_TAKE} s; cut it down to one word")
    voice = find_voice(sound)
    length = (voice.stop - voice.start if voice else len(sound)) / RATE
    if length < SHORTEST_VOICE:
        raise InputError(
            f"too short, at {length:.2f} s; an example needs {SHORTEST_VOICE} s of voice"
        )
    if voice is None:
        raise InputError("silent, or only steady noise; record it again, closer to the microphone")
    if length > LONGEST_VOICE:
        raise InputError(
            f"the voice lasts {length:.0f} s; say one phrase of up to {LONGEST_VOICE} s"
        )


def takes_in(folder: Pathish) -> list[tuple[str, Path]]:
    """The label and path of each audio file in `folder/<label>/`. Hidden files are passed over."""
    takes = []
    with blaming(folder):
        entries = _visible(Path(folder))
    for entry in entries:
        if entry.is_dir():
            with blaming(entry):
                files = [path for path in _visible(entry) if _is_audio(path)]
                if not files:
                    raise InputError("holds no audio file; add takes of the word, or remove it")
            takes += [(entry.name, path) for path in files]
        elif _is_audio(entry):
            raise InputError(f"{entry}: has no label; move it into a folder named for its word")
    if not takes:
        raise InputError(f"{folder}: holds no examples; lay them out as {folder}/<label>/take.wav")
    return takes


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def _is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES
