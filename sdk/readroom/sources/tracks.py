"""Chooses among the video and audio tracks of a file or a stream."""

from typing import Any, Literal

import av

from readroom.core.errors import InputError

Track = int | str | None
"""Its number among those of its kind, from 0; or its language tag, such as "eng". None for a player's choice."""


def choose_tracks(container: Any, video_track: Track, audio_track: Track) -> tuple[Any, Any]:
    """Picture and sound. In a broadcast of several programmes, one that is not named follows the other."""
    named = None if audio_track is None else choose_track(container, "audio", audio_track)
    video = choose_track(container, "video", video_track, beside=named)
    return video, named or choose_track(container, "audio", beside=video)


def choose_track(container: Any, kind: Literal["video", "audio"], wanted: Track = None, beside: Any = None) -> Any:
    """The stream, or None if there is none of that kind. Cover art is no track."""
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
    listed = ", ".join(_name(number, track) for number, track in enumerate(tracks))
    raise InputError(f"it has no {kind} track {wanted!r}; it has {listed or 'none'}")


def _is_default(track: Any) -> bool:
    return bool(track.disposition & av.stream.Disposition.default)


def _name(number: int, track: Any) -> str:
    notes = [track.language] if track.language not in (None, "und") else []
    if _is_default(track):
        notes.append("default")
    return f"{number} ({', '.join(notes)})" if notes else str(number)
