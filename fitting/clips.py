"""Two-second clips to learn from: running speech, and word-sized pieces between pauses."""

from dataclasses import dataclass

import numpy as np
import soxr

from streamhd.features.mel import HOP
from streamhd.sound import RATE

LENGTH = 2 * RATE
LEVEL = 0.05
# Playing a recording faster or slower moves pitch and formants, and so makes another voice.
SPEEDS = (1.0, 0.88, 1.1, 0.96, 1.2, 1.04)


@dataclass(frozen=True)
class Voice:
    """The clips, (clips, samples), of one recording at one speed."""

    clips: np.ndarray

    @property
    def voiced(self) -> np.ndarray:
        """Which frames of 20 ms hold speech: (clips, frames)."""
        frames = self.clips.reshape(len(self.clips), -1, 2 * HOP)
        return np.square(frames).mean(axis=2) > LEVEL**2 / 300


def envelope(sound: np.ndarray) -> np.ndarray:
    """Power in blocks of 10 ms."""
    return np.square(sound[: len(sound) // HOP * HOP].reshape(-1, HOP)).mean(axis=1)


def at_level(sound: np.ndarray) -> np.ndarray:
    """Scale so that the blocks within 20 dB of the loudest have the standard level."""
    power = envelope(sound)
    return sound * (LEVEL / np.sqrt(power[power > power.max() / 100].mean()))


def cut_voices(recordings: list[np.ndarray], rng: np.random.Generator) -> list[Voice]:
    voices = []
    for speed in SPEEDS:
        for recording in recordings:
            sound = soxr.resample(recording, RATE, RATE / speed / rng.uniform(0.96, 1.04))
            sound = np.pad(at_level(sound), (0, max(0, LENGTH + RATE // 10 - len(sound))))
            count = max(1, round(len(recording) / LENGTH))
            starts = (np.arange(count) + rng.random(count)) / count * (len(sound) - LENGTH)
            clips = [
                sound[start : start + LENGTH]
                if speed == 1 or rng.random() < 0.25
                else _word_sized_pieces(sound, rng)
                for start in starts.astype(int)
            ]
            voices.append(Voice(np.stack(clips)))
    return voices


def _word_sized_pieces(sound: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Read speech has few words that stand alone, so cut some out at the quietest moments."""
    power = np.convolve(envelope(sound), np.ones(3), "same")

    def dip_after(block: int) -> int:
        block = min(block, len(power) - 1)
        return block + int(power[block : block + 15].argmin())

    clip = np.zeros(LENGTH, np.float32)
    cursor = 0 if rng.random() < 0.3 else int(rng.integers(RATE // 2))
    while cursor < LENGTH - RATE // 5:
        first = dip_after(int(rng.integers(len(power) - 100)))
        piece = sound[first * HOP : dip_after(first + int(rng.integers(20, 75))) * HOP]
        ramp = np.arange(len(piece))
        fade = np.minimum(ramp / rng.uniform(80, 320), ramp[::-1] / rng.uniform(160, 1600))
        piece = (piece * np.minimum(fade, 1))[: LENGTH - cursor]
        clip[cursor : cursor + len(piece)] = piece
        cursor += len(piece) + int(rng.uniform(0.08, 0.5) * RATE)
    return clip
