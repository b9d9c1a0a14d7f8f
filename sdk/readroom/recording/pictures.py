"""Pictures as H.264, one packet for each with no look-ahead, so that each is whole on disk when it is written."""

from fractions import Fraction
from typing import Any

import av
import numpy as np

from readroom.core.numeric import Image

# The encoder, its pixel format and its options. In RGB, with a quantizer of 0, every bit comes back.
LOSSLESS = "libx264rgb", "bgr24", {"preset": "ultrafast", "tune": "zerolatency", "qp": "0"}
COMPACT = "libx264", "yuv420p", {"preset": "superfast", "tune": "zerolatency", "crf": "23"}


class PictureEncoder:
    def __init__(self, lossless: bool) -> None:
        self._name, self._format, self._options = LOSSLESS if lossless else COMPACT
        self._multiple = 1 if lossless else 2  # colour at half size needs even sides
        self._converter = av.video.reformatter.VideoReformatter()
        self._codec: Any = None
        self._count = 0

    @property
    def is_available(self) -> bool:
        return self._name in av.codecs_available

    def encode(self, bgr: Image) -> tuple[bytes, bool]:
        """The packet, and whether it begins a new stream."""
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
    def __init__(self) -> None:
        self._converter = av.video.reformatter.VideoReformatter()
        self._codec: Any = None

    def decode(self, packet: bytes, is_first: bool, width: int, height: int) -> Image:
        if is_first or self._codec is None:
            self._codec = av.CodecContext.create("h264", "r")
            self._codec.thread_count = 1
        (frame,) = self._codec.decode(av.Packet(packet))
        return np.ascontiguousarray(self._converter.reformat(frame, width, height, "bgr24").to_ndarray())
