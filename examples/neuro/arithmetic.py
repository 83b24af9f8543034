"""Bind, bundle and unbind in one network: python examples/neuro/arithmetic.py OUT.png"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import neuro
from streamhd.algebra import FourierHRR

algebra = FourierHRR(100)
vectors = algebra.random(4)
circuit = neuro.Circuit(ticks=100)
colour, red, shape, round_ = (neuro.Input(circuit, vector) for vector in vectors)
pair = neuro.Bind(colour, red)
ball = neuro.Bundle(pair, neuro.Bind(shape, round_))
answer = neuro.Unbind(ball, colour)
circuit.run()
print(f"the answer's similarity to red is {algebra.similarity(answer.vector, red.vector):.2f}")

figure, (left, right) = plt.subplots(
    1, 2, figsize=(11, 3.6), width_ratios=[2, 1], layout="constrained"
)
for part in colour, pair, ball, answer:
    neuro.plots.raster(left, part.spikes, cycle=0.1)
left.set_title("a key, the bound pair, the bundle, and what is unbound from it")
exact = algebra.unbind(np.sign(vectors[0] * vectors[1] + vectors[2] * vectors[3]), vectors[0])
neuro.plots.phases(right, exact, answer.vector)
figure.savefig(sys.argv[1], dpi=80)
