"""Encodes and decodes a recording's pictures as H.264."""

from fractions import Fraction
from typing import Any, NamedTuple

import av
import numpy as np

from readroom.core.numeric import Image


class _Encoding(NamedTuple):
    encoder: str
    pixel_format: str
    options: dict[str, str]


# In RGB, with a quantizer of 0, every bit comes back.
LOSSLESS = _Encoding("libx264rgb", "bgr24", {"preset": "ultrafast", "tune": "zerolatency", "qp": "0"})
COMPACT = _Encoding("libx264", "yuv420p", {"preset": "superfast", "tune": "zerolatency", "crf": "23"})


class PictureEncoder:
    """Encodes each picture as one packet, with no look-ahead, so that it is whole on disk once it is written."""

    def __init__(self, lossless: bool) -> None:
        self._name, self._format, self._options = LOSSLESS if lossless else COMPACT
        self._multiple = 1 if lossless else 2  # colour at half size needs even sides
        self._converter = av.video.reformatter.VideoReformatter()
        self._codec: Any = None
        self._count = 0

    @property
    def is_available(self) -> bool:
        """Whether this build of FFmpeg has the encoder."""
        return self._name in av.codecs_available

    def encode(self, bgr: Image) -> tuple[bytes, bool]:
        """Returns the picture's packet, and whether that begins a new stream, as it does when the size changes."""
        height, width = (side + -side % self._multiple for side in bgr.shape[:2])
        if is_first := self._codec is None or (self._codec.width, self._codec.height) != (width, height):
            self._codec = codec = av.CodecContext.create(self._name, "w")
            codec.width, codec.height, codec.pix_fmt, codec.options = width, height, self._format, dict(self._options)
            codec.time_base, codec.framerate, codec.thread_count = Fraction(1, 30), Fraction(30), 1
        frame = self._converter.reformat(av.VideoFrame.from_ndarray(bgr, "bgr24"), width, height, self._format)
        frame.pts = self._count = self._count + 1
        (packet,) = self._codec.encode(frame)
        return bytes(packet), is_first


class PictureDecoder:
    """Decodes the packets of a `PictureEncoder`, in their order."""

    def __init__(self) -> None:
        self._converter = av.video.reformatter.VideoReformatter()
        self._codec: Any = None

    def decode(self, packet: bytes, is_first: bool, width: int, height: int) -> Image:
        """Returns a packet's picture as BGR of this size. `is_first` says that it begins a new stream."""
        if is_first or self._codec is None:
            self._codec = av.CodecContext.create("h264", "r")
            self._codec.thread_count = 1
        (frame,) = self._codec.decode(av.Packet(packet))
        return np.ascontiguousarray(self._converter.reformat(frame, width, height, "bgr24").to_ndarray())
