"""Simulate a few laps, and fit each field's precession."""

import numpy as np

from neuro import hippocampus

recording = hippocampus.simulate(hippocampus.linear_track(laps=4))
for heading in 1, -1:
    fits = hippocampus.precession(recording, heading)
    change = np.median([fit.degrees for fit in fits])
    print(f"heading {heading:+}: the phase changes by {change:.0f}° across a field")
