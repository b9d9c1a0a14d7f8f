"""Everything that the `tuning` option can adjust."""

from readroom.core.errors import InputError
from readroom.core.options import Options
from readroom.core.tuning import Tuning
from readroom.cues import conversation
from readroom.cues.catalog import CUES
from readroom.vision.tracker import PresenceTuning

TUNINGS: dict[str, Tuning] = {
    **{cue.event.type: cue.tuning for cue in CUES},  # type: ignore[misc]
    **conversation.TUNINGS,
    "presence": PresenceTuning(),
}


def check_tuning(options: Options) -> None:
    for name in options.tuning or ():
        if name not in TUNINGS:
            raise InputError(f"tuning: there is no cue {name!r}. The cues are: {', '.join(sorted(TUNINGS))}")
        TUNINGS[name].tuned(name, options.tuning)
