"""Reads photos with Pillow. PyAV gives a tiled HEIC or AVIF as loose tiles, and decodes a PNG to learn its size."""

import mmap
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np

from readroom.core.errors import InputError, MediaWarning, MissingExtra
from readroom.core.numeric import Image
from readroom.sources.display import in_square_pixels, opaque, oriented

# How a file starts, and its reader. `PIL.Image.open` would refuse a huge one without telling its size.
READERS = {
    rb"\xff\xd8\xff": ("PIL.JpegImagePlugin", "JpegImageFile"),
    rb"\x89PNG": ("PIL.PngImagePlugin", "PngImageFile"),
    rb"RIFF....WEBP": ("PIL.WebPImagePlugin", "WebPImageFile"),
    rb"II\*\0|MM\0\*": ("PIL.TiffImagePlugin", "TiffImageFile"),
    rb"....ftyp(avif|mif1(....){1,8}avif)": ("PIL.AvifImagePlugin", "AvifImageFile"),
    rb"....ftyp(hei[cxms]|mif1)": ("pi_heif", "HeifImageFile"),
}
PILLOW_ERRORS = (OSError, SyntaxError, ValueError, RuntimeError, EOFError, LookupError, TypeError, struct.error)
ORIENTATION_TAG = 0x112
SAMPLE_FORMAT_TAG = 0x153
END_OF_JPEG = b"\xff\xd9"
AXES = {  # for each EXIF orientation, where the stored picture's x and y point
    2: [[-1, 0], [0, 1]],
    3: [[-1, 0], [0, -1]],
    4: [[1, 0], [0, -1]],
    5: [[0, 1], [1, 0]],
    6: [[0, 1], [-1, 0]],
    7: [[0, -1], [-1, 0]],
    8: [[0, -1], [1, 0]],
}
STRIP_PX = 2**20
MAX_THUMBNAILS = 8  # that may lie between the first picture of a sequence and its second


def photo_size(path: Path) -> tuple[int, int] | None:
    """Returns the width and height from a photo's header, or None if the file is not one picture in these formats."""
    try:
        with _opened(path) as photo:
            if photo and not (photo.format == "PNG" and photo.is_animated) and not _is_sequence(path, photo):
                return photo.size
    except PILLOW_ERRORS as error:
        with suppress(OSError), path.open("rb") as file:
            if file.read(8).endswith(b"ftyp"):  # FFmpeg may read the others, but of this it would give one tile
                raise InputError(f"a damaged HEIC or AVIF photo ({_one_line(error)})") from None
    return None


def read_photo(path: Path) -> tuple[Image, bool]:
    """Returns a photo as a viewer shows it, and whether it is whole. Raises `InputError` if it can't be decoded."""
    try:
        with _opened(path) as photo:
            if photo.format in ("WEBP", "AVIF") and photo.is_animated:
                message = f"{path}: only the first frame of this animation is read; convert it to a video"
                warnings.warn(message, MediaWarning, stacklevel=2)
            is_whole = _load(photo)
            bgr = _deep_grey(photo) if photo.mode in ("I", "F") else _in_strips(photo)
            aspect, axes = _aspect(photo), AXES.get(_orientation(photo))
    except PILLOW_ERRORS as error:
        raise InputError(_one_line(error)) from None
    bgr = in_square_pixels(bgr, aspect)
    return bgr if axes is None else oriented(bgr, np.array(axes, np.float32)), is_whole


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        photo = _header(file)
        try:
            yield photo
        finally:
            if photo:
                photo.close()


def _header(file: IO[bytes]) -> Any:
    """Returns Pillow's image with only its header read, or None for a format that is not in `READERS`."""
    start = file.read(64)
    file.seek(0)
    for pattern, (module, reader) in READERS.items():
        if re.match(pattern, start, re.DOTALL):
            try:
                return getattr(import_module(module), reader)(file)
            except ModuleNotFoundError:  # pi-heif may have been removed for its licence
                raise MissingExtra(
                    f"this photo needs the module {module}; install it, or convert the photo to JPEG"
                ) from None
    return None


def _is_sequence(path: Path, photo: Any) -> bool:
    """Returns whether the file is pictures of one size joined end to end, which is a video.

    The pictures that a photo lists as its own, such as a depth map, don't count.
    """
    if photo.format not in ("JPEG", "PNG") or "mp" in photo.info:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        at = 0
        for _ in range(MAX_THUMBNAILS):
            if (at := content.find(content[:3], at + 1)) < 0:
                break
            file.seek(at)
            with suppress(*PILLOW_ERRORS):
                if type(photo)(file).size == photo.size:
                    return True
    return False


def _load(photo: Any) -> bool:
    """Decodes as much of the photo as it can, and returns whether that was all of it."""
    endings = [END_OF_JPEG]
    if photo.format == "JPEG":  # a progressive one gives no row until its end marker, which Pillow adds only globally
        read = photo.load_read
        photo.load_read = lambda size: read(size) or (endings.pop() if endings else b"")
    try:
        photo.load()
    except OSError as error:
        if photo.format not in ("JPEG", "PNG") or "truncated" not in str(error).lower():
            raise
        photo.tile = []  # keeps the rows that were decoded
        return False
    except (ValueError, SyntaxError):
        if photo.format != "PNG" or photo.tile:  # otherwise it refused a chunk after the pixels, such as a long text
            raise
    return bool(endings)


def _deep_grey(photo: Any) -> Image:
    """Returns signed, 32-bit or float samples as 8 bits. They have no agreed white, so their own range is shown."""
    values = np.asarray(photo)
    if photo.mode == "I" and photo.tag_v2.get(SAMPLE_FORMAT_TAG, (1,))[0] == 1:  # unsigned, but read as signed
        values = values.view(np.uint32)
    values = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    black, white = min(float(values.min()), 0), max(float(values.max()), 1)
    gain = 255 / (white - black)
    return cv2.cvtColor(cv2.convertScaleAbs(values, alpha=gain, beta=-black * gain), cv2.COLOR_GRAY2BGR)


def _in_strips(photo: Any) -> Image:
    """Converts the photo to BGR a strip at a time, so that a large one is not in memory three times."""
    bgr, rows = np.empty((photo.height, photo.width, 3), np.uint8), max(1, STRIP_PX // photo.width)
    for top in range(0, photo.height, rows):
        bgr[top : top + rows] = _to_bgr(photo.crop((0, top, photo.width, min(top + rows, photo.height))))
    return bgr


def _to_bgr(strip: Any) -> Image:
    if strip.mode.startswith("I;16"):  # Pillow would clip it to 8 bits
        return cv2.cvtColor((np.asarray(strip) >> 8).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    if strip.has_transparency_data:
        rgba = np.asarray(strip.convert("RGBA"))
        return opaque(cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGR), rgba[..., 3])
    return cv2.cvtColor(np.asarray(strip.convert("RGB")), cv2.COLOR_RGB2BGR)


def _aspect(photo: Any) -> float:
    """Returns a pixel's width over its height, which FFmpeg notes in a frame that it takes from a video."""
    is_jfif_ratio = photo.info.get("jfif_unit") == 0
    width, height = photo.info["jfif_density"] if is_jfif_ratio else photo.info.get("aspect", (1, 1))
    return width / height if width and height else 1.0


def _orientation(photo: Any) -> Any:
    """Returns the EXIF orientation that is still to be applied. The readers of TIFF and HEIC apply it themselves."""
    with suppress(*PILLOW_ERRORS):
        return photo.getexif().get(ORIENTATION_TAG)
    return None
