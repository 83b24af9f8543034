"""Regression and density on synthetic data: python examples/vfa/learning.py OUT.png"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm

from streamhd.vfa import BandLimitedDensity, KernelRegression, SincRegression

rng = np.random.default_rng(0)
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")

x, grid = rng.uniform(-1, 1, 300), np.linspace(-1, 1, 400)
y = np.sinc(20 * x / np.pi) + rng.normal(0, 0.1, len(x))
left.plot(x, y, ".", color="silver")
left.plot(grid, np.sinc(20 * grid / np.pi), "k--", label="truth")
for name, model in ("bundled", SincRegression(0.15)), ("least squares", KernelRegression(0.15)):
    left.plot(grid, model.fit(x, y).predict(grid), label=name)
left.set_title("regression")
left.legend()

samples, grid = rng.normal(rng.choice([-2, 1.5], 500), 0.8), np.linspace(-6, 6, 400)
right.hist(samples, 40, density=True, color="silver")
right.plot(grid, (norm.pdf(grid, -2, 0.8) + norm.pdf(grid, 1.5, 0.8)) / 2, "k--", label="truth")
right.plot(grid, BandLimitedDensity(1.2).fit(samples).predict(grid), label="estimate")
right.set_title("density")
right.legend()
figure.savefig(sys.argv[1], dpi=80)
