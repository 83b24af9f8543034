"""Phase distributions beside their kernels: python examples/vfa/kernels.py OUT.png"""

import sys

import matplotlib.pyplot as plt
import numpy as np

from streamhd.vfa import FractionalPowerEncoder

figure, (top, bottom) = plt.subplots(2, 7, figsize=(16, 5), layout="constrained")

r = np.linspace(-8, 8, 401)
for above, below, name in zip(
    top, bottom, ["sinc", "gaussian", "laplacian", "sinc2", "periodic"], strict=False
):
    z = FractionalPowerEncoder(kernel=name, period=7 if name == "periodic" else None)
    above.hist(z.phases[:, 0], np.linspace(-7, 7, 57))
    above.set(title=name, xlabel="base phase", yticks=[])
    below.plot(r, z.kernel(r), color="silver", linewidth=5, label="formula")
    below.plot(r, z.similarity(z.encode(r), z.encode(0)), label="vectors")
    below.set(xlabel="distance", ylim=(-0.3, 1.4))
bottom[0].set_ylabel("similarity")
bottom[0].legend(ncols=2, fontsize=8, columnspacing=0.8, handlelength=1)

plane = np.stack(np.meshgrid(r[::4], r[::4]), axis=-1)
for above, below, name in zip(top[5:], bottom[5:], ["jinc", "hexagonal"], strict=True):
    z = FractionalPowerEncoder(2048, name, ndim=2)
    above.plot(*z.phases.T, ".", markersize=1)
    above.set(title=name, xlabel="base phases", aspect="equal")
    similarity = z.similarity(z.encode(plane), z.encode([0, 0]))
    below.imshow(similarity, "RdBu_r", vmin=-0.3, vmax=0.3, extent=(-8, 8, -8, 8), origin="lower")
    below.set_xlabel("offset")

figure.savefig(sys.argv[1], dpi=75)
