"""Decodes the messages of `audio_common`, whose format is stated on a topic of its own."""

from contextlib import suppress
from typing import Any

import av
import numpy as np

from readroom.core.errors import InputError
from readroom.core.items import MAX_CHANNELS, check_rate
from readroom.core.numeric import Floats

SOUND_TYPES = ("audio_common_msgs/msg/AudioData", "audio_common_msgs/msg/AudioDataStamped")
INFO_TYPE = "audio_common_msgs/msg/AudioInfo"
USUAL_RATE_HZ = 16000
NOT_SOUND = "the sound is neither MP3 nor S16LE, and no audio_info says what it is"
# NumPy's type, and full scale.
SAMPLE_FORMATS = {"S16LE": ("<i2", 2**15), "S16BE": (">i2", 2**15), "S32LE": ("<i4", 2**31), "F32LE": ("<f4", 1)}


def info_topic(sound_topic: str) -> str:
    """Returns the name of the `AudioInfo` topic that belongs to a topic of sound."""
    return sound_topic.rpartition("/")[0] + "/audio_info"


def bytes_of(message: Any) -> bytes:
    """Returns the data of an `AudioData` or `AudioDataStamped` message."""
    block = getattr(message, "audio", message)
    if not hasattr(block, "data"):
        raise InputError("its AudioData is not that of ros-drivers/audio_common")
    return bytes(block.data)


class SoundDecoder:
    """Decodes one topic's messages, which hold raw samples or MP3, and may be cut anywhere."""

    def __init__(self, rate: int = USUAL_RATE_HZ, channels: int = 1, form: str = "S16LE", coding: str = "wave") -> None:
        self.rate, self._channels = check_rate(rate), channels
        self._mp3: Any = av.CodecContext.create("mp3float", "r") if coding.lower() == "mp3" else None
        if not self._mp3 and (coding.lower() not in ("wave", "wav", "pcm", "raw", "") or form not in SAMPLE_FORMATS):
            raise InputError(
                f"sound in {coding} {form} can't be read; send mp3, or wave in {', '.join(SAMPLE_FORMATS)}"
            )
        if not 1 <= channels <= MAX_CHANNELS:
            raise InputError(f"sound must have 1 to {MAX_CHANNELS} channels, not {channels}")
        self._form = form
        self._rest = b""  # a message may end in the middle of a sample

    @classmethod
    def of(cls, info: Any) -> "SoundDecoder":
        """Returns a decoder for the format that an `AudioInfo` message states."""
        return cls(info.sample_rate, info.channels, info.sample_format.upper() or "S16LE", info.coding_format)

    def decode(self, message: Any) -> Floats:
        """Returns the samples that this message completes, as N x channels."""
        data = self._rest + bytes_of(message)
        if self._mp3:
            return self._decode_mp3(data)
        kind, full_scale = SAMPLE_FORMATS[self._form]
        whole = len(data) - len(data) % (np.dtype(kind).itemsize * self._channels)
        self._rest = data[whole:]
        samples = np.frombuffer(data[:whole], kind).astype(np.float32) / np.float32(full_scale)
        return np.nan_to_num(samples).clip(-1, 1).reshape(-1, self._channels)

    def _decode_mp3(self, data: bytes) -> Floats:
        blocks = []
        for packet in self._mp3.parse(data) if data else ():
            with suppress(av.FFmpegError):  # a stream is joined in the middle of a frame
                for frame in self._mp3.decode(packet):
                    self.rate = frame.sample_rate
                    blocks.append(frame.to_ndarray().T)
        alike = [each for each in blocks if each.shape[1] == blocks[-1].shape[1]]
        return np.concatenate(alike) if alike else np.zeros((0, 1), np.float32)
