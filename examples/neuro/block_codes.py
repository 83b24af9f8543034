"""Fractional powers of a block code: python examples/neuro/block_codes.py OUT.png"""

import sys

import matplotlib.pyplot as plt

import neuro
from streamhd.algebra import BlockCode

algebra = BlockCode(4 * 16, length=16)
base = algebra.from_indices([1, 3, 5, 15])
twice = neuro.block_bind(base, base, length=16).vector
print("bound to itself:", algebra.split(twice).argmax(axis=1))

figure, panels = plt.subplots(1, 4, figsize=(11, 1.8), sharey=True, layout="constrained")
for axes, exponent in zip(panels, (1, 1.25, 1.5, 2), strict=True):
    power = neuro.block_power(base, exponent, length=16).vector
    axes.imshow(abs(algebra.split(power)), vmin=0, vmax=1, aspect="auto")
    axes.set(title=f"power {exponent}", xlabel="neuron", xticks=range(0, 16, 5))
panels[0].set_ylabel("block")
figure.savefig(sys.argv[1], dpi=80)
