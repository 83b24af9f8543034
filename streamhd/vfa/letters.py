"""Pictures of letters, to try scenes with. Needs Pillow, which the extra `plot` brings."""

import string

import numpy as np


def letters(size: int = 20, characters: str = string.ascii_lowercase) -> dict[str, np.ndarray]:
    """An image for each character, with values from 0 to 1, in a font of `size` pixels."""
    from PIL import Image, ImageDraw, ImageFilter, ImageFont

    font, pictures = ImageFont.load_default(size), {}
    for character in characters:
        canvas = Image.new("L", (size + 2, size * 5 // 4 + 2))
        ImageDraw.Draw(canvas).text((2, 0), character, 255, font)
        # A sharp edge would ring when it is moved by a fraction of a pixel.
        pictures[character] = np.asarray(canvas.filter(ImageFilter.GaussianBlur(0.5))) / 255
    return pictures
