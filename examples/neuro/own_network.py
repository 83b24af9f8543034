"""Put a circuit into a Brian2 network of your own, and export its spikes to Neo."""

import brian2
import numpy as np

import neuro

brian2.prefs.codegen.target = "numpy"
circuit = neuro.Circuit(ticks=100)
phases = np.linspace(-1, 1, 20)
doubled = neuro.Power(neuro.Input(circuit, np.exp(1j * phases)), 2)

counter = brian2.NeuronGroup(1, "count : 1", clock=circuit.clock)
wires = brian2.Synapses(doubled.neurons, counter, on_pre="count += 1", clock=circuit.clock)
wires.connect()
brian2.Network(circuit.network.objects, counter, wires).run(circuit.duration)

print(f"my neuron counted {counter.count[0]:.0f} spikes")
print(f"the largest error of phase is {abs(np.angle(doubled.vector) - 2 * phases).max():.2f}")
print(f"{len(neuro.to_neo(doubled.spikes).spiketrains)} spike trains for Neo")
