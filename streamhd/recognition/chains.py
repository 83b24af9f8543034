"""A word is a chain of prototypes, one for each frame. This fits the chains to examples."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamhd.algebra import unit
from streamhd.recognition.alignment import best_path
from streamhd.recognition.background import shipped_background
from streamhd.recognition.examples import Example
from streamhd.recognition.rehearsal import Rehearsal, rehearse
from streamhd.recognition.whitening import Moments, Whitening

BACKGROUND = 0.1  # the least that the background path earns on a frame
HEARINGS = 40  # of one word, shared among its examples as noisy copies
REFERENCES = 3  # examples that are tried as the one to which the others are aligned


@dataclass(frozen=True)
class Chains:
    """`(vectors - mean) @ weights` is the similarity to each state, each filler, and silence."""

    weights: np.ndarray
    mean: np.ndarray
    lengths: np.ndarray
    #: What is added to each chain's score, so that one threshold serves them all.
    allowances: np.ndarray
    #: How many of the last columns, such as silence, the background path may take.
    backgrounds: int = 1

    def background(self, similarities: np.ndarray) -> np.ndarray:
        """What the background path earns on each frame: (frames, 1)."""
        return similarities[:, -self.backgrounds :].max(axis=1, keepdims=True, initial=BACKGROUND)

    @cached_property
    def states(self) -> list[slice]:
        ends = np.cumsum(self.lengths).tolist()
        return [slice(end - n, end) for end, n in zip(ends, self.lengths.tolist(), strict=True)]


def fit_chains(words: Sequence[Sequence[Example]]) -> Chains:
    background = shipped_background()
    moments, bundles = Moments(len(background.mean)), []
    for examples in words:
        rehearsals = [_rehearsed(e, max(2, HEARINGS // len(examples))) for e in examples]
        moments.add(rehearsals)
        bundles.append([Rehearsal(copies.mean(axis=0), core) for copies, core in rehearsals])

    whiten = Whitening(background, moments, sum(len(own[0].voiced) for own in bundles))
    fitted = [chain_of([Rehearsal(whiten(v), core) for v, core in own]) for own in bundles]
    others = whiten(np.vstack([background.fillers, background.silence]))
    weights = whiten.folded(np.concatenate([*(chain for chain, _ in fitted), others]))
    lengths = np.array([len(chain) for chain, _ in fitted])
    counts = np.array([len(examples) for examples in words])
    return Chains(
        weights, whiten.mean, lengths, _allowances(counts, np.array([a for _, a in fitted]))
    )


def _allowances(counts: np.ndarray, agreements: np.ndarray) -> np.ndarray:
    """A word matches less well if it has few examples, or if they differ more than the others'."""
    several = counts > 1
    usual = agreements[several].mean() if several.any() else 0
    return 0.015 / counts + 0.09 * several * (usual - agreements)


def _rehearsed(example: Example, copies: int) -> Rehearsal:
    # Seeded by the word alone, so that neither its level nor the other words change its noise.
    voice = example.voice
    seed = [zlib.crc32(ascii(example.label).encode()), voice.stop - voice.start]
    return rehearse(example.sound, voice, copies, np.random.default_rng(seed))


def chain_of(takes: list[Rehearsal]) -> tuple[np.ndarray, float]:
    """Align the takes to the most typical one and bundle them; and say how well they agree."""
    if len(takes) == 1:
        return takes[0].voiced, 0.0
    lengths = np.array([len(take.voiced) for take in takes])
    usual = np.argsort(np.abs(lengths - np.median(lengths)), kind="stable")[:REFERENCES]
    trials = [
        [best_path(takes[i].voiced @ take.vectors.T, pinned=False) for take in takes] for i in usual
    ]
    best = max(trials, key=lambda trial: sum(score for _, score in trial))
    aligned = [take.vectors[path] for take, (path, _) in zip(takes, best, strict=True)]
    agreement = (sum(score for _, score in best) - 1) / (len(takes) - 1)
    return unit(np.sum(aligned, axis=0)), agreement
