"""PNG and JPEG images as rows of pixels."""

import io
import struct
import warnings
from collections.abc import Sequence

import numpy as np
from PIL import ExifTags, Image

from lowdim.runtime.types import Array

ENDINGS = (".png", ".jpg", ".jpeg")
SIDE = 32  # of a resized image
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def small_image(data: bytes, shape: Sequence[int] | None) -> Image.Image | None:
    """In colour, on white, and no larger than it needs to be. None if it cannot be read."""
    height, width = (shape or (SIDE, SIDE))[:2]
    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(io.BytesIO(data), formats=["PNG", "JPEG"])
            opened.draft(None, (2 * max(height, width),) * 2)
            opened.load()
            image = _upright(opened)
            if image.mode.startswith("I"):  # 16 bits
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            image = image.convert("RGBA")
    except MemoryError:
        raise
    except Exception:  # Pillow meets damage with errors of every kind
        return None
    if image.height > height or image.width > width:
        image = image.resize((width, height), Image.Resampling.BOX)
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _upright(image: Image.Image) -> Image.Image:
    """Turned as its orientation tag says. No other tag is touched, since cameras write bad ones."""
    try:
        turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (OSError, ValueError, SyntaxError, TypeError, struct.error):
        turn = None
    return image if turn is None else image.transpose(turn)


def pixels_of(images: list[Image.Image], shape: Sequence[int] | None) -> Array:
    """(images, height, width), with a last axis for colours if any image has them."""
    sizes = {image.size for image in images}
    size = (shape[1], shape[0]) if shape else sizes.pop() if len(sizes) == 1 else (SIDE, SIDE)
    pixels = np.array([image.resize(size, Image.Resampling.BILINEAR) for image in images])
    is_grey = len(shape) == 2 if shape else not np.ptp(pixels, axis=3).any()
    return pixels.mean(axis=3, dtype=np.float32) if is_grey else pixels
