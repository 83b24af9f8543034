"""A spiking memory restores a noisy cue: python examples/neuro/memory.py OUT.png"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import neuro

rng = np.random.default_rng(0)
active = rng.permuted(np.tile(np.arange(512) < 51, (100, 1)), axis=1)
patterns = active * np.exp(2j * np.pi * rng.random(active.shape))
cue = patterns[7] * np.exp(1j * rng.normal(0, 1, 512))

memory = neuro.recall(cue, patterns)
print(f"recalled pattern {memory.index}")

figure, (left, right) = plt.subplots(
    1, 2, figsize=(11, 3.6), width_ratios=[2, 1], layout="constrained"
)
neuro.plots.raster(left, memory.spikes, cycle=0.2)
left.set_title("the cue, and six rounds")
for vector in cue, memory.vector:
    neuro.plots.phases(right, patterns[7], vector)
right.legend(["cue", "answer"])
figure.savefig(sys.argv[1], dpi=80)
