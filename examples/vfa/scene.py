"""Three letters, moved by one binding and found again: python examples/vfa/scene.py OUT.png"""

import sys

import matplotlib.pyplot as plt

from streamhd.vfa import ImageField
from streamhd.vfa.letters import letters

field, pictures = ImageField((56, 56)), letters()
scene = field.compose(pictures, [("e", 12, 10), ("p", 35.86, 7.22), ("f", 22.7, 35)])
moved = field.translate(scene, 25.8, 20.2)

figure, axes = plt.subplots(1, 2, figsize=(8, 4), layout="constrained")
for axis, vector, title in zip(
    axes, [scene, moved], ["the scene", "moved by (25.8, 20.2)"], strict=True
):
    axis.imshow(field.render(vector), "gray", vmin=0, vmax=1)
    axis.set_title(title)
    for label, x, y in sorted(field.factorise(vector, pictures, 3)):
        print(f"{title}: {label} at ({x:.1f}, {y:.1f})")
        axis.plot(x, y, "r+")
        axis.text(
            x, y - 1.2, f"{label} ({x:.1f}, {y:.1f})", color="tomato", horizontalalignment="center"
        )
figure.savefig(sys.argv[1], dpi=75)
