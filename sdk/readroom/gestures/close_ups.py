"""Finds taught hand signs in photos that show a hand, but too little of its owner for the arm to lead to it."""

from collections.abc import Sequence

from readroom.core.emitter import Emitter
from readroom.core.items import Frame
from readroom.core.numeric import Floats
from readroom.core.options import Options
from readroom.core.state import Hand, Person
from readroom.gestures.gesture import Gesture
from readroom.gestures.posture import Postures, handedness
from readroom.gestures.taught import HOLDS, best_match, event_class
from readroom.runtime.networks import Networks
from readroom.vision import measure
from readroom.vision.detect import PALMS
from readroom.vision.region import Region

VIEW_SCALES = (1, 2)  # of the picture's size, tried in turn: the detector misses a palm that fills its view
MAX_PALMS = 2  # tried in each view
MIN_HAND_SCORE = 0.6


def close_up_hand(networks: Networks, frame: Frame, people: Sequence[Person], options: Options) -> Hand | None:
    """Searches the whole picture for a hand, if it is a still of one person or none and no hand has been found."""
    if not frame.still or frame.bgr is None or len(people) > 1 or any(person.hands for person in people):
        return None
    if options.backend != "onnx" or (options.zone and not people):
        return None
    for scale in VIEW_SCALES:
        within = Region(frame.width / 2, frame.height / 2, scale * max(frame.width, frame.height))
        for palm in PALMS.find(networks, frame.bgr, within)[:MAX_PALMS]:
            rough = measure.hand(networks, frame.bgr, palm.region)
            found = measure.hand(networks, frame.bgr, rough.region)
            if found.score >= MIN_HAND_SCORE:
                is_right = (handedness(found.points) > 0) != options.mirrored
                return Hand("right" if is_right else "left", found.points, frame.t)
    return None


def rows_with(hand: Hand, people: Sequence[Person]) -> Floats:
    """Returns the posture row of a close-up hand, together with the body of the one person in view, if any."""
    postures = Postures()
    postures.add(people[0].body if people else None, [hand], hand.t)
    return postures.rows


def report_close_ups(
    gestures: Sequence[Gesture],
    networks: Networks,
    frame: Frame,
    people: Sequence[Person],
    emitter: Emitter,
    options: Options,
) -> None:
    """Writes an event for each taught sign that a close-up hand makes. With nobody in view, it has no person."""
    if not frame.still:
        return
    signs = [each for each in gestures if each.kind == "pose" and each.needs_hand]
    if not signs or not (hand := close_up_hand(networks, frame, people, options)):
        return
    rows, person = rows_with(hand, people), people[0].id if people else None
    for sign in signs:
        (score, _), side, *_ = best_match(sign, rows)
        if score >= HOLDS["pose"].tuned(sign.name, options.tuning).threshold:
            payload = {"side": side} if side else {}
            emitter.end(emitter.start(event_class(sign), person, frame.t, score, **payload), frame.t)
