"""The default recogniser: from sound, through frame vectors and chains, to events."""

import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from streamhd.features import speech
from streamhd.features.mel import BandPowers
from streamhd.features.speech import NEEDED, OFFSET, STEP, SpeechFrontEnd
from streamhd.recognition import background
from streamhd.recognition.chains import Chains, fit_chains
from streamhd.recognition.events import NO_FIT, Classification, Detection, Event, Hypothesis
from streamhd.recognition.examples import Example
from streamhd.recognition.frame_vectors import DIM, FrameVectors, speech_encoder
from streamhd.recognition.readout import Readout, stretch_vector, word_prototypes
from streamhd.recognition.spotting import LONGEST_BLOCK, Finding, Spotter, closest
from streamhd.sound import RATE

#: Raise this whenever the same examples would be fitted differently.
RECIPE = 2
ARRAYS = "weights", "mean", "lengths", "allowances"
TAIL = np.zeros(20 * STEP, np.float32)  # silence that carries a last word through the look-ahead


class ChainModel:
    def __init__(self, labels: Sequence[str], arrays: Mapping[str, np.ndarray]) -> None:
        self.labels, self.arrays, self.chains = (
            labels,
            arrays,
            Chains(**{name: arrays[name] for name in ARRAYS}, backgrounds=1),
        )
        if self.chains.weights.ndim != 2 or len(self.chains.weights) != DIM:
            raise ValueError("the chains do not fit the encoder")

    @staticmethod
    def recipe() -> str:
        shipped = speech.PARAMETERS.read_bytes() + background.PARAMETERS.read_bytes()
        return f"chains {RECIPE} {zlib.crc32(shipped):08x}"

    @classmethod
    def fit(cls, words: Mapping[str, Sequence[Example]]) -> Self:
        chains = fit_chains(list(words.values()))
        return cls(list(words), {name: getattr(chains, name) for name in ARRAYS})

    def classify(self, sound: np.ndarray, readout: Readout | None = None) -> Classification:
        found = closest(self.chains, *Ear()(np.concatenate([sound, TAIL]))) if sound.any() else None
        if found is None:
            return Classification(None, self.labels[0], NO_FIT)
        best = self.label_of(found, readout)
        return Classification(best if found.score > 0 else None, best, found.score)

    def listener(self, readout: Readout | None = None) -> "ChainListener":
        if readout:
            readout.prepare(self.prototypes)
        return ChainListener(self, readout)

    @cached_property
    def prototypes(self) -> np.ndarray:
        return word_prototypes(self.chains)

    def label_of(self, finding: Finding, readout: Readout | None) -> str:
        if readout is None:
            return self.labels[finding.word.chain]
        vector = stretch_vector(np.array([frame.vector for frame in finding.frames]))
        return self.labels[readout.choose(self.prototypes, vector)]


class Ear:
    """Sound to frame vectors, and their energy."""

    def __init__(self) -> None:
        self._powers, self._front_end = BandPowers(), SpeechFrontEnd()
        self._vectors = FrameVectors(speech_encoder())

    def __call__(self, sound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features, energy = self._front_end(self._powers(sound))
        return self._vectors(features), energy


class ChainListener:
    def __init__(self, model: ChainModel, readout: Readout | None) -> None:
        self._model, self._readout = model, readout
        self._ear, self._spotter = Ear(), Spotter(model.chains)
        self._held: list[np.ndarray] = []
        self._samples, self._next_frame_at = 0, NEEDED

    def __call__(self, sound: np.ndarray) -> list[Event]:
        self._samples += len(sound)
        self._held.append(sound)
        if self._samples < self._next_frame_at:
            return []
        self._next_frame_at += ((self._samples - self._next_frame_at) // STEP + 1) * STEP
        return self._hear_held()

    def flush(self) -> list[Event]:
        self._held.append(TAIL)
        return [e for e in self._hear_held() if isinstance(e, Detection) and e.start < e.end]

    def _hear_held(self) -> list[Event]:
        sound, self._held, size = np.concatenate(self._held), [], LONGEST_BLOCK * STEP
        blocks = (self._ear(sound[first : first + size]) for first in range(0, len(sound), size))
        findings = (finding for block in blocks for finding in self._spotter(*block))
        # A readout names whole words only, and a guess would show the word loop's own choice.
        return [self._event(found) for found in findings if found.final or not self._readout]

    def _event(self, finding: Finding) -> Event:
        (_, start, end), at, score, final, _ = finding
        label = self._model.label_of(finding, self._readout)
        samples = start * STEP + OFFSET, end * STEP + OFFSET, (at - 1) * STEP + NEEDED
        began, ended, told = (min(max(sample, 0), self._samples) / RATE for sample in samples)
        if final:
            return Detection(label, began, ended, told, score)
        return Hypothesis(label, began, told, score)
