"""From the engine's steps to the topics of ROS4HRI (REP 155). The node and the bag writer both use it."""

import json
import math
from collections.abc import Iterator, Mapping

import numpy as np

from readroom import events
from readroom.core.items import Frame, Hop
from readroom.core.numeric import Image
from readroom.core.options import Options
from readroom.core.state import Box, Person, Reading
from readroom.ros import frames, points
from readroom.ros.messages import Action, Expect, Message, Post, Retire, full_name, message
from readroom.sinks.attached import Step
from readroom.vision.camera import CameraModel

EVENTS_TOPIC = "/readroom/events"
GAZING_TOPIC = "/humans/interactions/gazing"
LISTS = ("faces/tracked", "bodies/tracked", "voices/tracked", "persons/tracked", "persons/known")
OFF_SCREEN = 0  # the number of the voice that belongs to nobody in view
SOUND_ALONE_EVERY_S = 0.25  # how often the state is sent while no picture comes
LEVELS = {None: 0, "disengaged": 1, "engaging": 2, "engaged": 3, "disengaging": 4}
OTHER, HANDS_ON_FACE, ARMS_CROSSED, LEFT_RAISED, RIGHT_RAISED, BOTH_RAISED, WAVING = range(7)
EXPRESSIONS = {"fearful": "scared"}


def standing_topics() -> list[Expect]:
    """Those that belong to no one person."""
    types = {f"/humans/{name}": "hri_msgs/IdsList" for name in LISTS}
    types |= {GAZING_TOPIC: "hri_msgs/Gaze", "/tf": "tf2_msgs/TFMessage", EVENTS_TOPIC: "std_msgs/String"}
    return [Expect(topic, full_name(kind)) for topic, kind in types.items()]


class Humans:
    """Person 3 is `p3`, with face `f3`, body `b3` and voice `v3`.

    State is sent with every picture and not only when it changes, since a subscriber finds a new person's topics late.
    """

    def __init__(self, options: Options, with_sound: bool) -> None:
        self._options, self._with_sound = options, with_sound
        self._open: dict[int, events.Event] = {}
        self._links: dict[int, dict[str, str]] = {}  # for each person, what their latched topics hold
        self._voices: set[int] = set()
        self._expressive: set[int] = set()  # those for whom an expression has been sent
        self._speaking: int | None = None
        self._sent_t = -math.inf

    def actions(self, step: Step, header: Message, crops: Mapping[str, Image]) -> Iterator[Action]:
        """`step` needs no pixels."""
        item, present = step.item, {person.id for person in step.people}
        for event in step.events:
            if event.phase == "start":
                self._open[event.id] = event
            elif event.phase == "end":
                self._open.pop(event.id, None)
        is_speech = any(isinstance(event, events.Speech) for event in self._open.values())
        speaking = (step.speaker.id if step.speaker else OFF_SCREEN) if is_speech else None
        said = [event for event in step.events if isinstance(event, events.Transcript)]
        voices = [event.person if event.person and event.person in present else OFF_SCREEN for event in said]
        new_voices = {*voices, *([] if speaking is None else [speaking])} - self._voices
        self._voices |= new_voices
        yield from (Expect(f"{_voice(each)}speech", full_name("hri_msgs/LiveSpeech")) for each in sorted(new_voices))

        has_changed = bool(new_voices) or speaking != self._speaking or present != self._links.keys()
        is_due = isinstance(item, Frame) or (isinstance(item, Hop) and item.t - self._sent_t >= SOUND_ALONE_EVERY_S)
        self._speaking = speaking
        for voice, event in zip(voices, said):
            words = {"incremental": event.text, "final": event.text, "locale": event.language}
            speech = message("hri_msgs/LiveSpeech", header=header, confidence=float(event.confidence), **words)
            yield Post(f"{_voice(voice)}speech", speech)
        if has_changed or is_due or (step.is_last and self._sent_t > -math.inf):
            self._sent_t = item.t if isinstance(item, Frame | Hop) else max(self._sent_t, 0.0)
            yield from self._state(step, header)
        if isinstance(item, Frame):
            yield from self._vision(step, CameraModel.of(self._options, item.width, item.height), header, crops)
        if self._with_sound and isinstance(item, Hop) and speaking is not None:
            samples = (item.samples * 32768).round().clip(-32768, 32767).astype("<i2")
            yield Post(f"{_voice(speaking)}audio", message("audio_common_msgs/AudioData", data=samples.view(np.uint8)))
        for each in step.events:
            yield Post(EVENTS_TOPIC, message("std_msgs/String", data=json.dumps(each.to_dict())))
        if step.is_last:
            self._sent_t = -math.inf

    def _state(self, step: Step, header: Message) -> Iterator[Action]:
        for voice in sorted(self._voices):
            yield Post(f"{_voice(voice)}is_speaking", message("std_msgs/Bool", data=voice == self._speaking))
        gone = self._links.keys() - {person.id for person in step.people}
        gone_voices = self._voices.copy() if step.is_last else self._voices & gone
        self._voices -= gone_voices
        persons = [f"p{person.id}" for person in step.people]
        faces = [f"f{person.id}" for person in step.people if person.face]
        bodies = [f"b{person.id}" for person in step.people if person.body]
        for name, ids in zip(LISTS, (faces, bodies, [f"v{each}" for each in sorted(self._voices)], persons, persons)):
            yield Post(f"/humans/{name}", message("hri_msgs/IdsList", header=header, ids=ids))
        for person in step.people:
            yield from self._person(person, header)
        for number in sorted(gone):
            del self._links[number]
            self._expressive.discard(number)
            yield from (Retire(f"/humans/{kind}/{kind[0]}{number}/") for kind in ("faces", "bodies", "persons"))
        yield from (Retire(_voice(number)) for number in sorted(gone_voices))

    def _person(self, person: Person, header: Message) -> Iterator[Post]:
        under, number = f"/humans/persons/p{person.id}/", person.id
        if number not in self._links:
            self._links[number] = {}
            yield Post(f"{under}anonymous", message("std_msgs/Bool", data=True), latched=True)
        for name, has in (("face_id", person.face), ("body_id", person.body), ("voice_id", number in self._voices)):
            link = f"{name[0]}{number}" if has else ""
            if link != self._links[number].get(name, ""):
                self._links[number][name] = link
                yield Post(under + name, message("std_msgs/String", data=link), latched=True)
        level = LEVELS[person.engagement]
        yield Post(f"{under}engagement_status", message("hri_msgs/EngagementLevel", header=header, level=level))
        is_located = person.distance_m is not None and bool(person.face or person.body)
        yield Post(f"{under}location_confidence", message("std_msgs/Float32", data=float(is_located)))

    def _vision(self, step: Step, camera: CameraModel, header: Message, crops: Mapping[str, Image]) -> Iterator[Post]:
        size, transforms = (camera.width, camera.height), []
        for person in step.people:
            yield from self._face(person, size, header, crops.get(f"f{person.id}"))
            if person.body:
                under, joints = f"/humans/bodies/b{person.id}/", points.skeleton(person.body, size)
                yield Post(f"{under}roi", _region(person.box, header))
                yield Post(f"{under}skeleton2d", message("hri_msgs/Skeleton2D", header=header, skeleton=joints))
                yield Post(f"{under}gesture", message("hri_msgs/Gesture", header=header, gesture=self._gesture(person)))
                if (crop := crops.get(f"b{person.id}")) is not None:
                    yield Post(f"{under}cropped", _picture(crop, header))
            if events.EyeContact.type in person.active:
                yield Post(GAZING_TOPIC, message("hri_msgs/Gaze", header=header, sender=f"p{person.id}", receiver=""))
            transforms += frames.transforms(person, camera, self._options.mirrored, header, self._options.rotate)
        if transforms:
            yield Post("/tf", message("tf2_msgs/TFMessage", transforms=transforms))

    def _face(self, person: Person, size: tuple[int, int], header: Message, crop: Image | None) -> Iterator[Post]:
        if not person.face:
            return
        under, marks = (
            f"/humans/faces/f{person.id}/",
            points.facial_landmarks(person.face, size, self._options.mirrored),
        )
        yield Post(f"{under}roi", _region(points.face_box(person.face, size), header))
        landmarks = message("hri_msgs/FacialLandmarks", header=header, landmarks=marks, height=size[1], width=size[0])
        yield Post(f"{under}landmarks", landmarks)
        if person.emotion and person.emotion.label:
            self._expressive.add(person.id)
        if person.id in self._expressive:
            yield Post(f"{under}expression", _expression(person.emotion, header))
        if crop is not None:
            yield Post(f"{under}cropped", _picture(crop, header))

    def _gesture(self, person: Person) -> int:
        """The message holds one. A wave is also a raised hand, so it goes first."""
        own = [event for event in self._open.values() if event.person == person.id]
        raised = {event.side for event in own if isinstance(event, events.HandRaised)}
        ranked = [
            (events.Wave.type in person.active, WAVING),
            (len(raised) == 2, BOTH_RAISED),
            ("left" in raised, LEFT_RAISED),
            ("right" in raised, RIGHT_RAISED),
            (events.HandOnFace.type in person.active, HANDS_ON_FACE),
            (events.ArmsCrossed.type in person.active, ARMS_CROSSED),
        ]
        return next((gesture for is_on, gesture in ranked if is_on), OTHER)


def _voice(number: int) -> str:
    return f"/humans/voices/v{number}/"


def _expression(reading: Reading | None, header: Message) -> Message:
    """A subscriber keeps the last one, and the message has no "unknown": that is neutral with no confidence."""
    fields = {"expression": "neutral", "valence": 0.0, "arousal": 0.0, "confidence": 0.0}
    if reading and reading.label:
        fields = {
            "expression": EXPRESSIONS.get(reading.label, reading.label),
            "valence": float(reading.valence or 0),
            "arousal": float(reading.arousal or 0),
            "confidence": float(reading.scores.get(reading.label, 0)),
        }
    return message("hri_msgs/Expression", header=header, **fields)


def _picture(bgr: Image, header: Message) -> Message:
    height, width, _ = bgr.shape
    layout = {"height": height, "width": width, "encoding": "bgr8", "is_bigendian": 0, "step": 3 * width}
    return message("sensor_msgs/Image", header=header, data=bgr.ravel(), **layout)


def _region(box: Box, header: Message) -> Message:
    corners = dict(zip(("xmin", "ymin", "xmax", "ymax"), map(float, box)))
    return message("hri_msgs/NormalizedRegionOfInterest2D", header=header, c=1.0, **corners)
