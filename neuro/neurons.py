"""The two kinds of neuron that compute on spike times.

Each gathers input for a window of whole cycles. What it has gathered then sets its voltage `v`,
which ramps up by 1 a tick and so reaches the threshold at the right phase of the next cycle.
"""

from typing import Any

import numpy as np

from neuro.circuit import Circuit

RAMP = """
dv/dt = 1 / step : 1
kicked : 1  # makes the neuron fire at once
"""
SILENT = -1e9

# A spike starts a current, so the charge q ends as the weighted sum of the times still left.
TIMER = """
dq/dt = I / step : 1
I : 1
heard : 1
"""
TIMER_INPUT = "I_post += w; q_post -= w * (ticks - 1 - middle); heard_post += int(w != 0)"
TIMER_LATCH = """
v = -((middle - q + 0.5) % ticks) + silent * int(heard < needed)
q = 0
I = 0
heard = 0
"""

# x + iy turns back by a tick's angle on every tick, so kicks add up as the phasors of their times.
RESONATOR = """
x : 1
y : 1
"""
RESONATOR_INPUT = "x_post += w"
TURN = """
turned = cosine * x - sine * y
y = sine * x + cosine * y
x = turned
"""
HELD = """
held_x : 1
held_y : 1
"""
RESONATOR_LATCH = """
held_x = x * cos(origin) + y * sin(origin)
held_y = y * cos(origin) - x * sin(origin)
size = sqrt(x**2 + y**2)
angle = arccos(clip(held_x / (size + 1e-12), -1, 1)) * (2 * int(held_y > -1e-9 * size) - 1)
v = -clip(middle + angle / (2 * pi) * ticks + 0.5, 0.5, ticks - 0.5) + silent * int(not ({fires}))
x = 0
y = 0
"""


def turning(angle: float, decay: float = 1.0) -> dict[str, float]:
    """The constants of `TURN`. It is written out, as Brian2's exact method refuses a damped one."""
    return {"cosine": decay * np.cos(angle), "sine": decay * np.sin(angle)}


def resonance(ticks: int) -> dict[str, float]:
    """`origin` is the angle at which a spike of phase 0 leaves a resonator at a cycle's end."""
    return {**turning(-2 * np.pi / ticks), "origin": 2 * np.pi * (ticks // 2 + 1) / ticks}


def _ramping(circuit: Circuit, size: int, model: str, constants: dict[str, Any]) -> Any:
    constants = {
        "ticks": circuit.ticks,
        "middle": circuit.ticks // 2,
        "silent": SILENT,
        **constants,
    }
    firing = {"threshold": "v > 0 or kicked > 0", "reset": "v = silent; kicked = 0"}
    group = circuit.neurons(size, RAMP + model, constants, **firing)
    group.v[:] = SILENT
    return group


def timers(circuit: Circuit, size: int, needed: int) -> Any:
    """Neurons that fire at the weighted sum of their inputs' phases, if all `needed` came."""
    group = _ramping(circuit, size, TIMER, {"needed": needed})
    circuit.every(circuit.ticks, group, TIMER_LATCH)
    return group


def resonators(
    circuit: Circuit,
    size: int,
    window: int,
    fires: str = "size > 1e-6",
    model: str = "",
    **constants: float,
) -> Any:
    """Neurons that fire at the phase of the sum of their inputs in `window` cycles."""
    group = _ramping(circuit, size, RESONATOR + HELD + model, resonance(circuit.ticks) | constants)
    circuit.every(1, group, TURN, when="groups")
    circuit.every(window * circuit.ticks, group, RESONATOR_LATCH.format(fires=fires))
    return group
