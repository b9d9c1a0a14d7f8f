"""Describes a turn in plain words, for a language model that speaks as the device.

The model will take each statement as true, so whatever is in doubt is left out.
"""

from collections.abc import Sequence

from readroom.conversation.addressing import Attention
from readroom.conversation.speech import WELL_SUPPORTED_PROBABILITY
from readroom.conversation.turn_taking import Floor
from readroom.core.state import Reading

MIN_ADDRESSED_SCORE = 0.6
MAX_UNADDRESSED_SCORE = 0.4
MIN_CLEAR_LOOK = 0.6  # of `Attention`'s looks, which run from 0 to 1
MAX_ABSENT_LOOK = 0.2
MIN_EMOTION_SCORE = 0.7
CUE_PHRASES = {
    "smile": "smiled",
    "frown": "frowned",
    "brow_raise": "raised their eyebrows",
    "eyes_closed": "closed their eyes",
    "nod": "nodded",
    "head_shake": "shook their head",
    "wave": "waved",
    "hand_raised": "raised a hand",
    "hand_on_face": "touched their face",
    "point": "pointed",
    "thumbs_up": "gave a thumbs up",
    "thumbs_down": "gave a thumbs down",
    "arms_crossed": "had their arms crossed",
    "clap": "clapped",
    "lean_in": "leaned in",
    "laughter": "laughed",
}


def context_of(
    floor: Floor,
    attention: Attention | None,
    has_picture: bool,
    addressed: float,
    reading: Reading | None,
    cues: Sequence[str],
) -> str:
    """Returns a sentence on who spoke to whom, and another on what they did meanwhile, if anything is known."""
    actions = ["interrupted you"] if floor.has_cut_in else []
    if floor.person is not None:
        first = f"Person {floor.person} spoke{_to_whom(addressed, attention)}"
        if attention and attention.others:
            first += f", with {attention.others} other {'person' if attention.others == 1 else 'people'} in view"
        actions += _actions(floor, attention, reading, cues)
    elif not has_picture:
        first = f"Someone spoke{_to_whom(addressed, None)}"
        actions += _emotion(reading)
    elif floor.out_of_view_probability >= WELL_SUPPORTED_PROBABILITY:
        first = f"Someone out of view spoke{_to_whom(addressed, None)}"
    else:
        first = "Someone spoke, perhaps to you"
    if not actions:
        return f"{first}."
    listed = actions[0] if len(actions) == 1 else f"{', '.join(actions[:-1])} and {actions[-1]}"
    return f"{first}. They {listed}."


def _to_whom(addressed: float, attention: Attention | None) -> str:
    if addressed >= MIN_ADDRESSED_SCORE:
        return " to you"
    if addressed > MAX_UNADDRESSED_SCORE or (attention and not attention.is_gaze_known):
        return ", perhaps to you"
    return ", probably to someone else" if attention and attention.others else ", probably not to you"


def _actions(floor: Floor, attention: Attention | None, reading: Reading | None, cues: Sequence[str]) -> list[str]:
    """Returns what a speaker who is beyond doubt did during their turn."""
    actions = ["interrupted someone else"] if floor.has_interrupted else []
    if attention and attention.is_gaze_known:
        actions += _look(attention)
    actions += [CUE_PHRASES.get(name, f"showed {name.replace('_', ' ')}") for name in cues if name != "eye_contact"]
    actions += _emotion(reading)
    if floor.was_cut_off:
        actions.append("were cut off by someone else")
    return actions


def _look(attention: Attention) -> list[str]:
    if attention.at_end >= MIN_CLEAR_LOOK:
        return ["turned to you" if attention.at_start <= MAX_ABSENT_LOOK else "looked at you"]
    if attention.at_other >= MIN_CLEAR_LOOK:
        return ["looked at someone else"]
    return ["looked away"] if max(attention.at_start, attention.at_end) <= MAX_ABSENT_LOOK else []


def _emotion(reading: Reading | None) -> list[str]:
    """Names an emotion only if its score is high, and it is the likeliest for the face and the voice alike."""
    if not reading or reading.label is None or reading.label == "neutral":
        return []
    sources = [scores for name, scores in reading.evidence.items() if name in ("face", "voice")]
    agree = all(scores[reading.label] == max(scores.values()) for scores in sources)
    return [f"seemed {reading.label}"] if agree and reading.scores.get(reading.label, 0) >= MIN_EMOTION_SCORE else []
