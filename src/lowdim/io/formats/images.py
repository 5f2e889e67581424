"""PNG and JPEG images as rows of pixels."""

import io
import struct
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageOps

from lowdim.runtime.types import Array

ENDINGS = (".png", ".jpg", ".jpeg")
SIDE = 32  # of a resized image


def small_image(data: bytes, shape: Sequence[int] | None) -> Image.Image | None:
    """The image in colour, on white and shrunk, or None if it cannot be read."""
    height, width = (shape or (SIDE, SIDE))[:2]
    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(io.BytesIO(data), formats=["PNG", "JPEG"])
            opened.draft(None, (2 * max(height, width),) * 2)
            opened.load()
            image = _upright(opened)
            if image.mode.startswith("I"):  # 16 bits
                # As floats, since a camera of 12 bits uses only the lowest 16 of 256 levels.
                image = Image.fromarray(np.asarray(image, np.float32) / 257)
            else:
                image = image.convert("RGBA")
    except MemoryError:
        raise
    except Exception:  # Pillow meets damage with errors of every kind
        return None
    if image.height > height or image.width > width:
        image = image.resize((width, height), Image.Resampling.BOX)
    if image.mode == "F":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _upright(image: Image.Image) -> Image.Image:
    """The image turned as its orientation tag says."""
    # Pillow would write out the other tags again, and fail on the bad ones that cameras leave.
    plain, exif = image.copy(), Image.Exif()
    with suppress(OSError, ValueError, SyntaxError, TypeError, struct.error):
        exif[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
        plain.info["exif"] = exif.tobytes()
        return ImageOps.exif_transpose(plain)
    return image


def pixels_of(images: list[Image.Image], shape: Sequence[int] | None) -> Array:
    """(images, height, width), with a last axis for colours if any image has them."""
    sizes = {image.size for image in images}
    size = (shape[1], shape[0]) if shape else sizes.pop() if len(sizes) == 1 else (SIDE, SIDE)
    resized = (np.atleast_3d(np.asarray(x.resize(size, Image.Resampling.BILINEAR))) for x in images)
    pixels = np.array([np.broadcast_to(each, (*each.shape[:2], 3)) for each in resized])
    is_grey = len(shape) == 2 if shape else not np.ptp(pixels, axis=3).any()
    return pixels.mean(axis=3, dtype=np.float32) if is_grey else pixels
