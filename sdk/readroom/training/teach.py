"""Teaches a gesture from a few takes, and finds out how well that went."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from readroom.core.errors import InputError
from readroom.core.events import BUILT_IN
from readroom.cues.custom import check_name
from readroom.gestures.gesture import Gesture, Kind
from readroom.questions.executor import TOPICS
from readroom.training.teach_clips import kind_of
from readroom.training.teach_fit import fit, is_distinct
from readroom.training.teach_takes import Take

MIN_EXAMPLES = 2
MOST_FOLDS = 10


@dataclass(frozen=True)
class Report:
    """Lists the takes by how they were judged, each by a gesture that was taught without it."""

    found: list[str]
    missed: list[str]
    false: list[str]
    """The counter-examples that set the gesture off."""
    rejected: list[str]
    confusable: dict[str, int]
    """The shipped cues that the examples set off too, and how many do, most first."""
    skipped: dict[str, str]
    """The takes that could not be used, and why."""


def check_gesture_name(name: str) -> None:
    """Raises `InputError` unless the name can be a new event type."""
    check_name(name)
    if name in BUILT_IN or name in TOPICS:
        raise InputError(f"{name!r} is already an event type or a topic; choose another name, such as my_{name}")


def learn(name: str, examples: Sequence[Take], others: Sequence[Take] = (), kind: Kind | None = None) -> Gesture:
    """Returns a gesture fitted to the examples, and against the counter-examples in `others`.

    Raises:
        InputError: If the name is taken, too few examples can be used, or they are too like someone at rest.
    """
    check_gesture_name(name)
    usable, kind, skipped = _usable(examples, kind)
    if len(usable) < MIN_EXAMPLES:
        causes = "".join(f"\n  {each}: {cause}" for each, cause in skipped.items())
        raise InputError(f"{len(usable)} of {len(examples)} examples can be used; give about five.{causes}")
    gesture = _fit(name, usable, others, kind)
    if not is_distinct(gesture.template):
        raise InputError(
            "the examples are too like someone at rest. Keep the shoulders and hands in the picture; "
            "a gesture of the face alone can't be taught"
        )
    return gesture


def review(gesture: Gesture, examples: Sequence[Take], others: Sequence[Take] = ()) -> Report:
    """Cross-validates a gesture on the takes that it was taught from."""
    usable, kind, skipped = _usable(examples, gesture.kind)
    skipped |= {each.name: "nobody is seen in it" for each in others if not each.rows}
    seen, folds = [each for each in others if each.rows], min(len(usable), MOST_FOLDS)
    fired: dict[int, bool] = {}
    for fold in range(folds):
        shown, unlike = ([each for n, each in enumerate(takes) if n % folds != fold] for takes in (usable, seen))
        trial = _fit(gesture.name, shown, unlike, kind)
        fired |= {id(each): each.sets_off(trial) for each in (*usable[fold::folds], *seen[fold::folds])}
    names = ([each.name for each in takes if fired[id(each)] == on] for takes in (usable, seen) for on in (True, False))
    found, missed, false, rejected = names
    cues = Counter(cue for each in usable for cue in sorted(each.cues))
    return Report(found, missed, false, rejected, dict(cues.most_common()), skipped)


def _usable(examples: Sequence[Take], kind: Kind | None) -> tuple[list[Take], Kind, dict[str, str]]:
    """Returns the examples that can be used, the kind of gesture that they show, and why each other one can't."""
    skipped = {each.name: "no shoulders or hand are seen in it" for each in examples if not each.rows}
    usable = [each for each in examples if each.rows]
    kind = kind or kind_of([each.rows[0] for each in usable])
    if kind == "movement":
        skipped |= {each.name: "a photo shows no movement" for each in usable if each.is_photo}
        usable = [each for each in usable if not each.is_photo]
    return usable, kind, skipped


def _fit(name: str, examples: Sequence[Take], others: Sequence[Take], kind: Kind) -> Gesture:
    return fit(name, [each.rows[0] for each in examples], [rows for each in others for rows in each.rows], kind)
