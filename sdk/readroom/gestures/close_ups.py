"""Taught hand signs in photos that show a hand, and too little of its owner for the arm to lead to it."""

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

VIEWS = (1, 2)  # times the picture's size: the detector misses a palm that fills its view
SURE = 0.6


def close_up_hand(networks: Networks, frame: Frame, people: Sequence[Person], options: Options) -> Hand | None:
    """Only in a still of one person or none, in which no hand has been found."""
    if not frame.still or frame.bgr is None or len(people) > 1 or any(person.hands for person in people):
        return None
    if options.backend != "onnx" or (options.zone and not people):
        return None
    for view in VIEWS:
        within = Region(frame.width / 2, frame.height / 2, view * max(frame.width, frame.height))
        for palm in PALMS.find(networks, frame.bgr, within)[:2]:
            found = measure.hand(networks, frame.bgr, measure.hand(networks, frame.bgr, palm.region).region)
            if found.score >= SURE:
                is_right = (handedness(found.points) > 0) != options.mirrored
                return Hand("right" if is_right else "left", found.points, frame.t)
    return None


def rows_with(hand: Hand, people: Sequence[Person]) -> Floats:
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
    """With nobody in the picture, the events have no person."""
    signs = [each for each in gestures if each.kind == "pose" and each.needs_hand] if frame.still else []
    if not signs or not (hand := close_up_hand(networks, frame, people, options)):
        return
    rows, person = rows_with(hand, people), people[0].id if people else None
    for sign in signs:
        (score, _), side, *_ = best_match(sign, rows)
        if score >= HOLDS["pose"].tuned(sign.name, options.tuning).threshold:
            payload = {"side": side} if side else {}
            emitter.end(emitter.start(event_class(sign), person, frame.t, score, **payload), frame.t)
