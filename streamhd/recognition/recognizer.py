"""The words that a user has taught."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from streamhd.errors import InputError
from streamhd.files.audio import Pathish, blaming, read_audio
from streamhd.recognition import model_file
from streamhd.recognition.chain_model import ChainModel
from streamhd.recognition.events import Classification, Event
from streamhd.recognition.examples import LONGEST_TAKE, Example, check_take, clean_label
from streamhd.recognition.paper import PaperModel
from streamhd.recognition.readout import Readout
from streamhd.sound import to_sound
from streamhd.threads import one_thread

Model = ChainModel | PaperModel
METHODS: dict[str, type[Model]] = {"chains": ChainModel, "paper": PaperModel}


class Listener(Protocol):
    """Takes blocks of sound of any length, and returns the events that are now due."""

    def __call__(self, sound: np.ndarray) -> list[Event]: ...

    def flush(self) -> list[Event]:
        """End the stream, and return the events that were still open."""


class Recognizer:
    """Learns words from a few examples each, and finds them in clips and streams.

    `method` is "chains", the default recogniser, or "paper", the classifier of Räsänen's paper.
    Only the examples are kept for good: all else is fitted from them when it is first needed.
    """

    def __init__(self, *, method: str = "chains") -> None:
        if not isinstance(method, str) or method not in METHODS:
            raise InputError(f"the method must be {' or '.join(METHODS)}, not {method!r}")
        self._method = method
        self._words: dict[str, list[Example]] = {}
        self._model: Model | None = None

    @property
    def method(self) -> str:
        return self._method

    @property
    def words(self) -> dict[str, int]:
        """How many examples each word has, in the order of teaching."""
        return {label: len(examples) for label, examples in self._words.items()}

    def learn(self, label: str, take: Pathish | ArrayLike, *, rate: float | None = None) -> None:
        """Add one example of a word: an audio file, or samples with their `rate` in Hz."""
        label, sound = clean_label(label), _sound_of(take, rate)
        with blaming(take if isinstance(take, str | PathLike) else f"the example of {label!r}"):
            check_take(sound)
        self._words.setdefault(label, []).append(Example(label, sound))
        self._model = None

    def forget(self, label: str) -> None:
        """Remove a word and its sound, as if it had never been taught."""
        label = clean_label(label)
        if label not in self._words:
            near = difflib.get_close_matches(label, self._words, 1)
            hint = f"did you mean {near[0]!r}?" if near else "`words` lists those that it has"
            raise InputError(f"the model has no word {label!r}; {hint}")
        del self._words[label]
        self._model = None

    def classify(
        self,
        clip: Pathish | ArrayLike,
        *,
        rate: float | None = None,
        readout: Readout | None = None,
    ) -> Classification:
        """Name the word in a clip: an audio file, or samples with their `rate` in Hz."""
        model, sound = self._fitted(), _sound_of(clip, rate)
        with one_thread:
            return model.classify(sound, readout)

    def listener(self, *, readout: Readout | None = None) -> Listener:
        """A fresh stage from sound at 16 kHz to events. `streamhd.recognize` wraps it for Rx."""
        return self._fitted().listener(readout)

    def save(self, path: Pathish) -> None:
        """Write the model file, replacing any that is there. See also `edit`."""
        examples = [example for own in self._words.values() for example in own]
        stored = model_file.Stored(examples, {"method": self._method})
        if examples:
            model = self._fitted()
            stored.recipe, stored.cache = model.recipe(), model.arrays
        model_file.write(path, stored)

    @classmethod
    def load(cls, path: Pathish, *, method: str | None = None) -> Self:
        """Open a model file, for the method that it was saved with or for another."""
        stored = model_file.read(path)
        recognizer = cls(method=method or stored.settings.get("method", "chains"))
        for example in stored.examples:
            recognizer._words.setdefault(example.label, []).append(example)
        kind = METHODS[recognizer._method]
        if stored.recipe == kind.recipe():
            with suppress(
                KeyError, TypeError, ValueError
            ):  # a cache that does not fit is fitted again
                recognizer._model = kind(list(recognizer._words), stored.cache)
        return recognizer

    @classmethod
    @contextmanager
    def edit(cls, path: Pathish, *, create: bool = True) -> Iterator[Self]:
        """Load a model or start one, and save it after the block, while other writers wait.

        If the block raises, the file stays as it was.
        """
        with model_file.locked(path) as target:
            recognizer = cls() if create and not target.exists() else cls.load(path)
            yield recognizer
            recognizer.save(path)

    def _fitted(self) -> Model:
        if not self._words:
            raise InputError("the model has no words; teach it one first")
        if self._model is None:
            self._model = METHODS[self._method].fit(self._words)
        return self._model


def _sound_of(source: Pathish | ArrayLike, rate: float | None) -> np.ndarray:
    if isinstance(source, str | PathLike):
        return read_audio(source, longest=LONGEST_TAKE)
    if rate is None:
        raise InputError("samples need their rate; pass it in Hz, as in rate=16000")
    return to_sound(source, rate)
