"""Reads the position back from the spikes of one theta cycle."""

import numpy as np

from neuro.code import spike_table
from neuro.hippocampus.fields import rate_maps
from neuro.hippocampus.recording import THETA, Recording, running
from streamhd.errors import InputError

PHASE_BINS = 6
LEAST_RATE = 0.05  # Hz, so that one stray spike cannot rule a place out


def decoding_error(recording: Recording, *, phase: bool, cells: int = 64) -> float:
    """The mean error on a track, in metres, of a Poisson decoder that listens to `cells` cells.

    It learns from the first half of the run and is tested on the second. With `phase`, it counts
    a cell's spikes apart in each sixth of the cycle. It is told the heading in both cases.
    """
    path, spikes = recording.path, recording.spikes
    if path.ndim != 1:
        raise InputError("decoding is for a track, and this path has two coordinates")
    chosen = np.isin(spikes.neuron, np.linspace(0, recording.cells - 1, cells).round())
    parts = PHASE_BINS if phase else 1
    units = (
        spikes.neuron * parts + (recording.theta_phases / (2 * np.pi) * parts).astype(int) % parts
    )
    # A spike counts for where the animal was in the middle of its cycle.
    borders = np.arange(path.times[0], path.times[-1], 1 / THETA)
    middles = borders + 0.5 / THETA
    cycles = (THETA * (spikes.time[chosen] - path.times[0])).astype(int).clip(0, len(middles) - 1)
    split = Recording(path, spike_table(units[chosen], middles[cycles]), recording.cells * parts)
    counts = np.zeros((len(middles), split.cells))
    np.add.at(counts, (cycles, units[chosen]), 1)
    counts[: len(counts) // 2 + 1], errors = 0, []
    for heading in 1, -1:
        maps = rate_maps(split, heading=heading, part=(0, 0.5), bins=200, smoothing=2)
        expected = (np.nan_to_num(maps.rates) + LEAST_RATE / parts) / THETA
        tested = running(path.velocity(middles), heading) & counts.any(axis=1)
        best = (counts[tested] @ np.log(expected) - expected.sum(axis=0)).argmax(axis=1)
        errors += list(
            abs(maps.edges[0][best] + maps.edges[0][best + 1] - 2 * path.at(middles[tested])[:, 0])
            / 2
        )
    return float(np.mean(errors)) if errors else np.nan
