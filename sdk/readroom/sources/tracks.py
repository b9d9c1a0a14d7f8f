"""Opens a file or a stream with PyAV, and chooses among its video and audio tracks."""

from typing import Any, Literal

import av

from readroom.core.errors import InputError

Track = int | str | None
"""Names a track by its number among those of its kind, from 0, or by a language tag. None is a player's choice."""

PYAV_VERSION = tuple(map(int, av.__version__.split(".")[:2]))


def open_container(source: Any, **options: Any) -> Any:
    """Opens a file or a stream for reading, as `av.open` does, even if its tags are not UTF-8."""
    if PYAV_VERSION < (19, 0):  # later releases tolerate such tags, and no longer have this keyword
        options["metadata_errors"] = "ignore"
    return av.open(source, "r", **options)


def choose_tracks(container: Any, video_track: Track, audio_track: Track) -> tuple[Any, Any]:
    """Returns the video and the audio stream, either of which may be None.

    In a broadcast of several programmes, the track that is not named comes from the programme of the other.
    """
    named = None if audio_track is None else choose_track(container, "audio", audio_track)
    video = choose_track(container, "video", video_track, beside=named)
    return video, named or choose_track(container, "audio", beside=video)


def choose_track(container: Any, kind: Literal["video", "audio"], wanted: Track = None, beside: Any = None) -> Any:
    """Returns the wanted stream or, with none wanted, the best one in the programme of `beside`.

    The result is None if there is no track of that kind. Cover art does not count as a track.
    """
    covers = av.stream.Disposition.attached_pic
    tracks = [each for each in getattr(container.streams, kind) if not each.disposition & covers]
    usable = [each for each in tracks if each.codec_context]
    if wanted is None:
        best = container.streams.best(kind, related=beside) if len(usable) > 1 else None
        return max(usable, key=lambda each: (each is best, _is_default(each)), default=None)
    for number, track in enumerate(tracks):
        if str(wanted).lower() in (str(number), (track.language or str(number)).lower()):
            if track not in usable:
                raise InputError(f"FFmpeg has no decoder for {kind} track {number}")
            return track
    listed = ", ".join(_describe(number, track) for number, track in enumerate(tracks))
    raise InputError(f"it has no {kind} track {wanted!r}; it has {listed or 'none'}")


def _is_default(track: Any) -> bool:
    return bool(track.disposition & av.stream.Disposition.default)


def _describe(number: int, track: Any) -> str:
    """Returns a track as an error message lists it, such as "1 (eng, default)"."""
    notes = [track.language] if track.language not in (None, "und") else []
    if _is_default(track):
        notes.append("default")
    return f"{number} ({', '.join(notes)})" if notes else str(number)
