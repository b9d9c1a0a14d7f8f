"""A turn in plain words, for a language model that speaks as the device."""

from collections.abc import Sequence

from readroom.conversation.addressing import Attention
from readroom.conversation.turn_taking import Floor

LIKELY, UNLIKELY = 0.6, 0.4
DID = {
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
    emotion: str | None,
    cues: Sequence[str],
) -> str:
    who = f"Person {floor.person}" if floor.person else "Someone out of view" if has_picture else "Someone"
    if addressed >= LIKELY:
        first = f"{who} spoke to you"
    elif addressed <= UNLIKELY:
        first = f"{who} spoke, probably {'to someone else' if attention and attention.others else 'not to you'}"
    else:
        first = f"{who} spoke, perhaps to you"
    if attention and attention.others:
        first += f", with {attention.others} other {'person' if attention.others == 1 else 'people'} in view"
    done = ["interrupted you"] * floor.has_cut_in + ["interrupted someone else"] * floor.has_interrupted
    if attention:
        done.append(_look(attention))
    done += [DID.get(name, f"showed {name.replace('_', ' ')}") for name in cues if name != "eye_contact"]
    if emotion not in (None, "neutral"):
        done.append(f"seemed {emotion}")
    if floor.was_cut_off:
        done.append("were cut off by someone else")
    if not done:
        return f"{first}."
    return f"{first}. They {', '.join(done[:-1])}{' and ' if done[:-1] else ''}{done[-1]}."


def _look(attention: Attention) -> str:
    if attention.at_end >= 0.5:
        return "looked at you" if attention.at_start >= 0.5 else "turned to you"
    return "looked at someone else" if attention.at_other >= 0.5 else "looked away"
