"""Everything that the `tuning` option can adjust."""

from collections.abc import Mapping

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


def check_tuning(options: Options, taught: Mapping[str, Tuning]) -> None:
    tunings = {**TUNINGS, **taught}
    for name in options.tuning or ():
        if name not in tunings:
            raise InputError(f"tuning: there is no cue {name!r}. The cues are: {', '.join(sorted(tunings))}")
        tunings[name].tuned(name, options.tuning)
