"""Whether a stretch really is its word. A score above 0 says yes, in clips and streams alike."""

import math

import numpy as np

from streamhd.recognition.alignment import WARP_COST, best_path
from streamhd.recognition.chains import DECOY
from streamhd.recognition.events import NO_FIT
from streamhd.recognition.evidence import Evidence
from streamhd.recognition.word_loop import Stretch

COHORT_SHARE, ALLOWANCE = 0.77, 0.035
# A word in the middle of other speech is more likely a part of another word.
TALK_PENALTY, TALK_FRAMES, TALK_LEVEL = 0.16, 30, 0.25
# In a string of words, each lends some of its score to the next, which follows without a pause.
RUN_SHARE, RUN_FRAMES, MOST_LENT = 0.7, 10, 0.1


def margin(evidence: Evidence, word: Stretch, *, since: int = 0, whole: bool = True) -> float:
    """Mean similarity against the rivals'. Speech before the frame `since` is excused."""
    frames, states = evidence.between(word.start, word.end), evidence.chains.states[word.chain]
    similarities = np.array([frame.similarities[states] for frame in frames])
    cohort, energy = np.array([(frame.cohort, frame.energy) for frame in frames]).T
    path, _ = best_path(similarities, pinned=whole)
    loudest = energy.max() or 1.0
    matches = similarities[np.arange(len(path)), path] - COHORT_SHARE * cohort
    # Loud frames are the ones that noise spoils least.
    fit = np.average(matches, weights=0.5 + np.cbrt(energy / loudest))
    warping = (
        WARP_COST * (np.count_nonzero(np.diff(path) != 1) + (whole and path[0] > 0)) / len(path)
    )
    before = evidence.between(max(since, word.start - TALK_FRAMES), word.start)
    talk = sum(frame.energy > TALK_LEVEL * loudest for frame in before) / TALK_FRAMES
    allowance = ALLOWANCE + evidence.chains.allowances[word.chain]
    return float(fit - warping - TALK_PENALTY * talk + allowance)


class Judge:
    """Scores the stretches of one stream, in their order."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._lent = 0.0
        self._last_end = self._accepted_end = 0

    def verdict(self, word: Stretch) -> float:
        if self._is_decoy(word):
            self._lent = 0.0
            return NO_FIT
        own, lent = margin(self._evidence, word, since=self._accepted_end), self._lent_to(word)
        self._lent, self._last_end = lent / 2 + min(own, MOST_LENT), word.end
        if (score := own + RUN_SHARE * lent) > 0:
            self._accepted_end = word.end
        return score

    def guess(self, word: Stretch) -> float:
        """The score of a word so far."""
        if self._is_decoy(word):
            return NO_FIT
        own = margin(self._evidence, word, since=self._accepted_end, whole=False)
        return own + RUN_SHARE * self._lent_to(word)

    def _is_decoy(self, word: Stretch) -> bool:
        return self._evidence.chains.words[word.chain] == DECOY

    def _lent_to(self, word: Stretch) -> float:
        return self._lent * math.exp(-max(0, word.start - self._last_end) / RUN_FRAMES)
