"""The algebra of functions: python examples/vfa/functions.py OUT.png"""

import sys

import matplotlib.pyplot as plt
import numpy as np

from streamhd.vfa import FractionalPowerEncoder, Function

z = FractionalPowerEncoder(4096)
grid = np.arange(-20, 21)
f = Function.from_samples(z, grid, np.exp(-((grid + 4) ** 2) / 6))
g = Function.from_points(z, [2, 7], [0.8, -0.5])

x = np.linspace(-12, 12, 500)
results = {"f + g": f + g, "f shifted by 9.5": f.shift(9.5), "f convolved with g": f.convolve(g)}
figure, axes = plt.subplots(1, 3, figsize=(12, 3.2), sharey=True, layout="constrained")
for axis, (name, result) in zip(axes, results.items(), strict=True):
    axis.plot(x, f(x), "--", label="f")
    axis.plot(x, g(x), "--", label="g")
    axis.plot(x, result(x), "k", linewidth=1)
    axis.set_title(name)
axes[0].legend()
figure.savefig(sys.argv[1], dpi=80)
print(f"the inner product of f and f shifted by 2 is {f.inner(f.shift(2)):.3f}")
