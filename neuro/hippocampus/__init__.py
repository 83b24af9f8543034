"""Place fields and phase precession from fractional power encoding."""

from neuro.hippocampus.decoding import decoding_error
from neuro.hippocampus.fields import Field, RateMaps, rate_maps
from neuro.hippocampus.model import Hippocampus, simulate
from neuro.hippocampus.paths import Path, linear_track, read_path
from neuro.hippocampus.phases import (
    Precession,
    circular_linear_fit,
    precessing_passes,
    precession,
    theta_sequences,
)
from neuro.hippocampus.recording import Recording, read_track_units

__all__ = [
    "Field",
    "Hippocampus",
    "Path",
    "Precession",
    "RateMaps",
    "Recording",
    "circular_linear_fit",
    "decoding_error",
    "linear_track",
    "precessing_passes",
    "precession",
    "rate_maps",
    "read_path",
    "read_track_units",
    "simulate",
    "theta_sequences",
]
