"""Where a rat spent its time: python examples/vfa/rat_density.py OUT.png open_field.npz"""

import sys

import matplotlib.pyplot as plt
import numpy as np

from streamhd.vfa import BandLimitedDensity

positions = np.load(sys.argv[2])["pos"]  # metres, in a box of 1 m
model = BandLimitedDensity(length_scale=0.12).fit(positions)

axis = np.linspace(-0.2, 1.2, 71)
density = model.predict(np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2))
print(f"the density integrates to {density.sum() * (axis[1] - axis[0]) ** 2:.3f}")

figure, plot = plt.subplots(figsize=(5, 4), layout="constrained")
figure.colorbar(plot.pcolormesh(axis, axis, density.reshape(71, 71)), label="per m²")
plot.set(title="where the rat was", xlabel="m", ylabel="m", aspect="equal")
figure.savefig(sys.argv[1], dpi=75)
