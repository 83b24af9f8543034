"""The spiking readout against NumPy on the same vectors, from real clips of 40 words.

python benchmarks/spiking_readout.py DATA
"""

import sys
import time
from pathlib import Path

import numpy as np

import neuro
import streamhd


class Compared(neuro.SpikingReadout):
    def __init__(self) -> None:
        super().__init__()
        self.rounds: list[tuple[bool, float, float]] = []

    def choose(self, prototypes: np.ndarray, vector: np.ndarray) -> int:
        self.prepare(prototypes)
        start = time.perf_counter()
        spiking = super().choose(prototypes, vector)
        between = time.perf_counter()
        exact = (prototypes.conj() @ vector).real.argmax()
        self.rounds.append((spiking == exact, between - start, time.perf_counter() - between))
        return spiking


with Compared() as readout:
    for speaker in sorted(Path(sys.argv[1], "words/arabic").glob("s*"))[::2]:
        words = streamhd.Recognizer()
        for path in sorted(speaker.glob("*_[012].flac")):
            words.learn(path.stem.rpartition("_")[0], path)
        for path in sorted(speaker.glob("*_[5-9].flac")):
            words.classify(path, readout=readout)
same, spiking, exact = np.array(readout.rounds).T
print(f"the same word in {same.sum():.0f} of {len(same)} clips")
print(
    f"a query takes {1000 * np.median(spiking):.0f} ms, {np.median(spiking / exact):.0f} "
    "times NumPy's"
)
