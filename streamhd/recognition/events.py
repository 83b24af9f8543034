"""What recognition says. Times are seconds into the stream, counted in samples."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hypothesis:
    """The running guess at a word that began at `start` and is still being said."""

    label: str
    start: float
    at: float
    score: float


@dataclass(frozen=True)
class Detection:
    """A word was said from `start` to `end`. `at` is how much of the stream was needed to tell."""

    label: str
    start: float
    end: float
    at: float
    score: float


@dataclass(frozen=True)
class Gap:
    """The sound from `start` to `end` was lost. Later times still count it."""

    start: float
    end: float


@dataclass(frozen=True)
class Classification:
    """`best` is the closest word, and `label` is that word, or None if it was not accepted.

    `score` is higher when surer, and above 0 when accepted, as in a `Detection`.
    """

    label: str | None
    best: str
    score: float


Event = Hypothesis | Detection | Gap

#: The score of a clip in which no word fits at all.
NO_FIT = -1.0
