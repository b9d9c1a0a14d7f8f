"""An item's media, decoded. Nothing of its name is kept."""

import hashlib
import heapq
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from readroom.core.errors import InputError
from readroom.core.files import sha256
from readroom.core.items import Frame, Sound
from readroom.sources.media_file import MediaFile


class Clip:
    def __init__(self, media: Sequence[Path | bytes], cleanup: ExitStack) -> None:
        """Raises `InputError` if none of the media can be read."""
        files, errors = [], []
        for each in media:
            if isinstance(each, bytes):
                path = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / "clip"
                path.write_bytes(each)
                each = path
            try:
                files.append(MediaFile(each))
            except InputError as error:
                errors.append(str(error).removeprefix(f"{each}: "))
        if errors and not files:
            raise InputError(errors[0])
        self._picture = next((each for each in files if each.has_picture), None)
        self._sound = next((each for each in files if each.has_sound), None)
        self.has_picture, self.has_sound = self._picture is not None, self._sound is not None

    @cached_property
    def digest(self) -> str:
        files = dict.fromkeys(each for each in (self._picture, self._sound) if each)
        return hashlib.sha256(" ".join(sha256(each.path) for each in files).encode()).hexdigest()

    def __iter__(self) -> Iterator[Frame | Sound]:
        picture, sound = self._picture, self._sound
        try:
            if picture and sound and picture is not sound:
                yield from heapq.merge(sound.sounds(), picture, key=lambda piece: piece.t)
            else:
                yield from picture or sound or ()
        except InputError as error:
            raise InputError(str(error).rpartition(": ")[2]) from None
