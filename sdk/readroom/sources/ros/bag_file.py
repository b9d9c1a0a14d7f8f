"""Reads a bag's camera and microphone topics, as `MediaFile` reads a video."""

import heapq
import itertools
import os
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from readroom.core import extras
from readroom.core.errors import InputError, MediaWarning
from readroom.core.items import Frame, Sound
from readroom.sources.channels import Channels, Downmix
from readroom.sources.ros.audio import INFO_TYPE, NOT_SOUND, SOUND_TYPES, SoundDecoder, bytes_of, info_topic
from readroom.sources.ros.clock import Clock
from readroom.sources.ros.definitions import typestore
from readroom.sources.ros.images import PICTURE_TYPES, picture_of
from readroom.sources.ros.sniffer import is_mp3, is_noise

SUFFIXES = (".db3", ".mcap", ".bag")
REORDER_S = 0.6  # messages are stored as they arrived, which may be this far from the order of capture
FIRST_SOUND_BYTES = 200_000  # from which a format that is not stated is told
FIRST_TRIES = 5  # messages, of which one must decode for a topic to count as a camera


def is_bag(path: object) -> bool:
    """Returns whether a path is a rosbag2 folder, one of its files or a ROS 1 bag, with or without a `#TOPIC`."""
    if not isinstance(path, str | os.PathLike):
        return False
    bag = _split(path)[0]
    if os.path.isdir(bag):
        return os.path.isfile(bag / "metadata.yaml") or bool(_storage_files(bag))
    return bag.suffix in SUFFIXES and os.path.isfile(bag)


def _split(path: str | os.PathLike[str]) -> tuple[Path, list[str]]:
    """Returns the bag's path, and the topics that are named after its `#`."""
    bag, mark, topics = os.fspath(path).rpartition("#")
    if not mark or os.path.exists(path):
        return Path(path), []
    return Path(bag), ["/" + topic.strip().strip("/") for topic in topics.split(",") if topic.strip()]


def _storage_files(folder: Path) -> list[Path]:
    return [each for suffix in (".db3", ".mcap") for each in folder.glob(f"*{suffix}")]


class BagFile:
    """Reads a bag's pictures and sound. A path such as `bag#/camera/image_raw,/audio` chooses among its topics.

    It raises `InputError` if the bag can't be used at all.
    """

    def __init__(self, path: str | os.PathLike[str], channels: Channels | None = None) -> None:
        self.path, wanted = _split(path)
        self._channels = channels
        extras.require("ros", f"{self.path}: reading a bag")
        self._damage: str | None = None
        self._new_decoder: Callable[[], SoundDecoder] = SoundDecoder
        with self._open() as reader:
            types = {each.topic: each.msgtype for each in reader.connections}
            usable = sorted(topic for topic, kind in types.items() if kind in PICTURE_TYPES + SOUND_TYPES)
            for topic in set(wanted) - set(usable):
                raise self._error(f"it has no picture or sound on {topic}; it has {', '.join(usable) or 'none at all'}")
            inputs = [topic for topic in usable if not topic.startswith("/humans/")]
            cameras = [each for each in wanted if types[each] in PICTURE_TYPES]
            cameras = cameras or [each for each in inputs if types[each] in PICTURE_TYPES]
            problems = {topic: self._why_no_camera(reader, topic) for topic in cameras}
            if problems and all(problems.values()):
                raise self._error("; ".join(f"{topic}: {problem}" for topic, problem in problems.items()))
            cameras = [topic for topic in cameras if not problems[topic]]
            self.camera = self._at_most_one(
                [each for each in cameras if each.rpartition("/")[0] not in cameras], "cameras"
            )
            sounds = [each for each in wanted if types[each] in SOUND_TYPES]
            sounds = sounds or [each for each in inputs if types[each] in SOUND_TYPES]
            self.microphone = self._at_most_one(
                [each for each in sounds if f"{each}_stamped" not in sounds], "microphones"
            )
            if not self.camera and not self.microphone:
                raise self._error("it has no topic of Image, CompressedImage or AudioData")
            if self.microphone:
                self._read_format(reader, info_topic(self.microphone), types)

    @property
    def damage(self) -> str | None:
        """What was wrong with the bag, once it has been read to its end."""
        return self._damage

    @property
    def has_picture(self) -> bool:
        return self.camera is not None

    @property
    def has_sound(self) -> bool:
        return self.microphone is not None

    def __iter__(self) -> Generator[Frame | Sound, None, None]:
        """Yields pictures and sound in time order."""
        waiting: list[tuple[float, int, Frame | Sound]] = []
        with closing(self._pieces(with_pictures=True)) as pieces:
            for index, piece in enumerate(pieces):
                heapq.heappush(waiting, (piece.t, index, piece))
                while waiting[0][0] < piece.t - REORDER_S:
                    yield heapq.heappop(waiting)[2]
        if not waiting:
            raise self._error(f"nothing in it could be decoded ({self._damage or 'its topics are empty'})")
        yield from (entry[2] for entry in sorted(waiting))
        if self._damage:
            message = f"{self.path}: damaged or cut off ({self._damage}); using what could be read"
            warnings.warn(message, MediaWarning, stacklevel=2)

    def sounds(self) -> Iterator[Sound]:
        """Yields the sound alone."""
        if self.microphone:
            yield from (piece for piece in self._pieces(with_pictures=False) if isinstance(piece, Sound))

    def _pieces(self, with_pictures: bool) -> Generator[Frame | Sound, None, None]:
        """Yields pictures and sound in the order in which they were stored."""
        clock, decoder, downmix = Clock(), self._new_decoder(), Downmix(self._channels)
        with self._open() as reader:
            for topic, arrived, message in self._messages(reader, [self.camera, self.microphone]):
                try:
                    if topic == self.camera:
                        t = clock.of_picture(message, arrived)
                        if with_pictures:
                            yield Frame.of(picture_of(message), t)
                        continue
                    samples = decoder.decode(message)
                except InputError as error:
                    self._damage = f"{topic}: {error}"
                    continue
                if len(samples):  # a channel that it lacks is the caller's mistake, and no damage
                    yield downmix(samples, clock.of_sound(message, arrived, len(samples) / decoder.rate), decoder.rate)

    def _messages(self, reader: Any, topics: Sequence[str | None]) -> Generator[tuple[str, float, Any], None, None]:
        """Yields each message with its topic and time of arrival. It skips a bad one, and stops at a bad file."""
        connections = [each for each in reader.connections if each.topic in topics]
        try:
            for connection, arrived_ns, raw in reader.messages(connections):
                try:
                    message = reader.deserialize(raw, connection.msgtype)
                except Exception:
                    self._damage = f"{connection.topic}: a message is damaged"
                    continue
                yield connection.topic, arrived_ns / 1e9, message
        except Exception as error:  # rosbags passes on those of SQLite, zstd, lz4 and struct
            self._damage = str(error)

    def _why_no_camera(self, reader: Any, topic: str) -> str | None:
        """Returns why a topic's first messages give no picture, or None if one of them does."""
        problem = "it has no message that can be read"
        with closing(self._messages(reader, [topic])) as messages:
            for _, _, message in itertools.islice(messages, FIRST_TRIES):
                try:
                    picture_of(message)
                    return None
                except InputError as error:
                    problem = str(error)
        return problem

    def _read_format(self, reader: Any, topic: str, types: dict[str, str]) -> None:
        """Chooses the decoder for the sound, by its `AudioInfo` topic or else by its first bytes."""
        info = None
        if types.get(topic) == INFO_TYPE:
            with closing(self._messages(reader, [topic])) as messages:
                info = next((message for _, _, message in messages), None)
        try:
            if info:
                SoundDecoder.of(info)
                self._new_decoder = partial(SoundDecoder.of, info)
                return
            if is_mp3(first := self._first_sound(reader)):
                self._new_decoder = partial(SoundDecoder, coding="mp3")
                return
            if is_noise(first):
                raise InputError(NOT_SOUND)
            message = f"{self.path}: it has no {topic}, so the sound is taken as 16 kHz, mono, S16LE"
        except InputError as error:
            if not self.camera:
                raise self._error(str(error)) from None
            message, self.microphone = f"{self.path}: {error}; using the picture alone", None
        warnings.warn(message, MediaWarning, stacklevel=3)

    def _first_sound(self, reader: Any) -> bytes:
        data = b""
        with closing(self._messages(reader, [self.microphone])) as messages:
            for _, _, message in messages:
                if len(data := data + bytes_of(message)) >= FIRST_SOUND_BYTES:
                    break
        return data

    def _at_most_one(self, topics: list[str], what: str) -> str | None:
        if len(topics) > 1:
            raise self._error(f"it has several {what} ({', '.join(topics)}); name one, as in '{self.path}#{topics[0]}'")
        return topics[0] if topics else None

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from rosbags.highlevel import AnyReader

        source = self.path
        if not source.exists():
            raise self._error("no such bag; check the path")
        if source.is_dir() and not (source / "metadata.yaml").exists():  # its recorder was killed
            if len(files := _storage_files(source)) != 1:
                raise self._error("it has no metadata.yaml; run `ros2 bag reindex` on it")
            source = files[0]
        try:
            reader = AnyReader([source], default_typestore=typestore())
            reader.open()
        except Exception as error:
            raise self._error(f"not a bag, or damaged ({error})") from None
        with closing(reader):
            yield reader

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")
