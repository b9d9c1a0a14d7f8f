"""Tests that the promises about the order of events hold for seeded, random scenes."""

import math

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import readroom
from readroom import Landmarks
from testbed.scenes import HEIGHT, WIDTH, assert_well_formed, body, face, hand

SHIFTS_PX = (-420, 0, 420)


def swing(t, hertz=2.5):
    return math.sin(2 * math.pi * hertz * t)


def lifted(t):
    return {"elbow": (0.8, -0.1, 0), "wrist": (0.8 + 0.3 * swing(t), 0.6, 0)}


ACTS = {
    "away": lambda t, x: None,
    "rests": lambda t, x: Landmarks(face=face(x=x, smiling=False), body=body(x=x)),
    "smiles": lambda t, x: Landmarks(face=face(x=x, brows=0.1)),
    "nods": lambda t, x: Landmarks(face=face(x=x, pitch=10 * swing(t))),
    "shakes": lambda t, x: Landmarks(face=face(x=x, yaw=15 * swing(t)), body=body(x=x, lift=0.15)),
    "nears": lambda t, x: Landmarks(face=face(x=x, eyes_px=130)),
    "waves": lambda t, x: Landmarks(face=face(x=x), body=body(lifted(t), x=x)),
    "turns": lambda t, x: Landmarks(body=body(right=lifted(0), x=x), right_hand=hand(thumb=1)),
    "flickers": lambda t, x: Landmarks(face=face(x=x)) if swing(t, 3) > 0 else None,
}
BEATS = st.fixed_dictionaries(
    {
        "acts": st.tuples(*[st.sampled_from(list(ACTS))] * len(SHIFTS_PX)),
        "seconds": st.sampled_from([1.5, 0.1, 0.5, 2.5]),
        "fps": st.sampled_from([12, 5, 20]),
        "gap_s": st.sampled_from([0, 0, 0, 0.4, 4, 600]),
        "moving": st.sampled_from([False, False, False, True]),
        "speaking": st.booleans(),
    }
)


def play(beats, origin, max_people):
    events, t = [], 0.0
    with readroom.Room(cues_only=True, max_people=max_people) as room:
        room.on()(events.append)
        for beat in beats:
            t += beat["gap_s"]
            room.set_moving(beat["moving"])
            room.set_speaking(beat["speaking"])
            for _ in range(math.ceil(beat["seconds"] * beat["fps"])):
                t += 1 / beat["fps"]
                seen = [ACTS[act](t, WIDTH / 2 + shift) for act, shift in zip(beat["acts"], SHIFTS_PX)]
                room.push_landmarks([each for each in seen if each], origin + t, width=WIDTH, height=HEIGHT)
            room.flush()
    return events


def test_events_keep_their_order_whatever_happens():
    types = set()

    @settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=25,
        phases=[Phase.generate],  # shrinking a scene takes minutes
        suppress_health_check=list(HealthCheck),
    )
    @given(st.lists(BEATS, min_size=3, max_size=6), st.sampled_from([0, -5, 1.7e9]), st.sampled_from([4, 2, 1]))
    def check(beats, origin, max_people):
        events = play(beats, origin, max_people)
        assert_well_formed(events)  # time never goes back, each start has one end, and no id is used twice
        present, gone, owners = set(), {}, {}
        for event in events:
            if (event.type, event.phase) == ("presence", "start"):
                assert event.person not in present
                if left := gone.get(event.person):  # whoever lost their place to someone nearer, and has stayed
                    assert event.onset - left.t <= 10 and left.box.x0 < event.box.x1 and event.box.x0 < left.box.x1
                present.add(event.person)
            assert event.person is None or event.person in present
            assert owners.setdefault(event.id, event.person) == event.person and len(present) <= max_people
            if (event.type, event.phase) == ("presence", "end"):
                present.remove(event.person)
                gone[event.person] = event
        types.update(event.type for event in events)

    check()
    assert {"presence", "smile", "nod", "head_shake", "wave", "proximity"} <= types
