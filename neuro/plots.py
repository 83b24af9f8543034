"""Raster and phase plots. Each draws on the Matplotlib axes that it is given."""

from typing import Any

import numpy as np


def raster(axes: Any, spikes: np.recarray, cycle: float | None = None) -> None:
    """One row of marks for each neuron, and a line after every `cycle` seconds."""
    axes.plot(spikes["time"], spikes["neuron"], "|", markersize=3)
    if cycle:
        for border in np.arange(0, spikes["time"].max(initial=0) + cycle, cycle):
            axes.axvline(border, color="silver", linewidth=0.8, zorder=0)
    axes.set(xlabel="time (s)", ylabel="neuron")


def phases(axes: Any, exact: np.ndarray, spiking: np.ndarray) -> None:
    """Each element's phase in spikes against its exact one. Silent elements are left out."""
    both = (exact != 0) & (spiking != 0)
    axes.plot(np.angle(exact[both], deg=True), np.angle(spiking[both], deg=True), ".", markersize=3)
    marks = range(-180, 181, 90)
    axes.set(xlabel="exact phase (°)", ylabel="phase in spikes (°)", xticks=marks, yticks=marks)
