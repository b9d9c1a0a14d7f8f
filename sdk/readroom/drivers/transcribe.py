"""Gets a file's words alone, without looking at its picture."""

from readroom.core.events import Transcript
from readroom.core.options import Options
from readroom.drivers.replay import Source, replay_pieces
from readroom.engine.plan import Plan


def transcribe(media: Source, origin: float | None = None, options: Options | None = None) -> list[Transcript]:
    """Returns a file's transcripts, heard as a room with these options would. `origin` is the time that counts as 0."""
    options = options or Options()
    for_words = Options(
        cues=["transcript"],
        commercial=options.commercial,
        cues_only=options.cues_only,
        echo_cancelled=options.echo_cancelled,
        transcriber=options.transcriber,
        spoken_language=options.spoken_language,
    )
    events = replay_pieces(Plan.of(for_words), media.sounds(), origin=origin).events()
    return [event for event in events if isinstance(event, Transcript)]
