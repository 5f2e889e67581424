"""PNG and JPEG images as rows of pixels."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from lowdim.runtime.types import Array

ENDINGS = (".png", ".jpg", ".jpeg")
SIDE = 32  # of a resized image


def small_image(data: bytes, shape: Sequence[int] | None) -> Image.Image | None:
    """In colour, on white, and no larger than it needs to be. None if it cannot be read."""
    height, width = (shape or (SIDE, SIDE))[:2]
    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(io.BytesIO(data), formats=["PNG", "JPEG"])
            opened.draft(None, (2 * max(height, width),) * 2)
            image = ImageOps.exif_transpose(opened)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    if image.mode.startswith("I"):  # 16 bits
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    if image.height > height or image.width > width:
        image = image.resize((width, height), Image.Resampling.BOX)
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def pixels_of(images: list[Image.Image], shape: Sequence[int] | None) -> Array:
    """(images, height, width), with a last axis for colours if any image has them."""
    sizes = {image.size for image in images}
    size = (shape[1], shape[0]) if shape else sizes.pop() if len(sizes) == 1 else (SIDE, SIDE)
    pixels = np.array([image.resize(size, Image.Resampling.BILINEAR) for image in images])
    is_grey = len(shape) == 2 if shape else not np.ptp(pixels, axis=3).any()
    return pixels.mean(axis=3, dtype=np.float32) if is_grey else pixels
