"""Decodes `Image` and `CompressedImage` messages, whether `rclpy` or `rosbags` made them."""

from typing import Any

import cv2
import numpy as np

from readroom.core.errors import InputError
from readroom.core.items import check_size
from readroom.core.numeric import Image

PICTURE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
# Channels, and the conversion to BGR. OpenCV names a Bayer pattern by its second row and column.
_COLOURS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
# Channels, bytes in each, and the conversion.
ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (count, size, code) for name, (count, code) in _COLOURS.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), (2, 1, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, 1, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": (1, 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2BGR_NV21),
    "8uc1": (1, 1, cv2.COLOR_GRAY2BGR),
    "8uc3": (3, 1, None),
    "8uc4": (4, 1, cv2.COLOR_BGRA2BGR),
}


def picture_of(message: Any) -> Image:
    """Returns a message's picture as BGR, which may share its memory. Raises `InputError` if it can't be decoded."""
    data = np.frombuffer(message.data, np.uint8)
    try:
        bgr = _unpacked(message, data) if hasattr(message, "encoding") else _decompressed(message.format, data)
    except cv2.error:
        raise InputError("the picture is damaged, or its size does not suit its encoding") from None
    check_size(bgr.shape[1], bgr.shape[0])
    return bgr


def _decompressed(form: str, data: Image) -> Image:
    """Returns the picture of a `CompressedImage`, whose `form` may name the encoding that it had before."""
    original = form.partition(";")[0].strip().lower()
    if "compressedDepth" in form or original in ("16uc1", "32fc1"):
        raise InputError("it holds depth, not a picture")
    is_mosaic = original.startswith("bayer") and original in ENCODINGS
    flags = cv2.IMREAD_GRAYSCALE if is_mosaic else cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(data, flags) if len(data) else None
    if pixels is None:
        raise InputError(f"the picture (format {form!r}) is not a whole JPEG or PNG")
    return cv2.cvtColor(pixels, ENCODINGS[original][2]) if is_mosaic else pixels


def _unpacked(message: Any, data: Image) -> Image:
    """Returns the picture of an `Image`. Of 16-bit samples it keeps the high byte."""
    encoding, width, height = message.encoding.lower(), message.width, message.height
    if encoding not in ENCODINGS:
        raise InputError(f"the encoding {message.encoding!r} is not one of a colour or grey picture")
    check_size(width, height)
    channels, size, code = ENCODINGS[encoding]
    rows = height * 3 // 2 if encoding.startswith("nv") else height
    row_bytes = width * channels * size
    step = message.step or row_bytes
    if step < row_bytes or len(data) < rows * step:
        raise InputError(f"{len(data)} bytes in rows of {step} are too few for {width}x{height} in {encoding}")
    pixels = data[: rows * step].reshape(rows, step)[:, :row_bytes]
    if size == 2:
        pixels = pixels[:, 0 if message.is_bigendian else 1 :: 2]
    pixels = np.ascontiguousarray(pixels).reshape(rows, width, channels)
    return pixels if code is None else cv2.cvtColor(pixels, code)
