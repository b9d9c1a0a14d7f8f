"""Gets a file's words alone, without looking at its picture."""

from readroom.core.emitter import Emitter
from readroom.core.events import Transcript
from readroom.core.options import Options
from readroom.drivers.replay import Source, steps
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.sources.sequencer import Sequencer


def transcribe(media: Source, origin: float | None = None, echo_cancelled: bool = False) -> list[Transcript]:
    """`origin` is the file's time that counts as 0."""
    plan = Plan.of(Options(cues=["transcript"], echo_cancelled=echo_cancelled))
    engine = Models(plan).engine(plan, Emitter(plan.types))
    for _ in steps(engine, media.sounds(), Sequencer(origin)):
        pass
    engine.finish()
    return [event for event in engine.trace.events if isinstance(event, Transcript)]
