"""Maps the engine's steps to the topics of ROS4HRI (REP 155), for both the node and the bag writer."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import IntEnum

import numpy as np

from readroom.core import events
from readroom.core.items import Frame, Hop
from readroom.core.numeric import Image
from readroom.core.options import Options
from readroom.core.state import Box, People, Person, Reading
from readroom.cues.arms_crossed import ArmsCrossed
from readroom.cues.eye_contact import EyeContact
from readroom.cues.hand_on_face import HandOnFace
from readroom.cues.hand_raised import HandRaised
from readroom.cues.wave import Wave
from readroom.ros import frames, points
from readroom.ros.messages import Advertise, Message, Publish, TopicAction, Unadvertise, full_name, message
from readroom.sinks.attached import Step
from readroom.vision.camera import CameraModel

EVENTS_TOPIC = "/readroom/events"
GAZING_TOPIC = "/humans/interactions/gazing"
GROUPS_TOPIC = "/humans/interactions/groups"
GROUPS_DEPTH = 32  # messages: enough for every group, and for as many that have just dispersed
ID_LISTS = ("faces/tracked", "bodies/tracked", "voices/tracked", "persons/tracked", "persons/known")
UNKNOWN_SPEAKER = 0  # the number of the voice that is given to nobody
SOUND_ONLY_INTERVAL_S = 0.25  # how often the state is sent while no picture comes
REMEMBERED_CONFIDENCE = 0.5  # the `location_confidence` that REP 155 suggests for a last known place
BOX_IS_BODY_AFTER_S = 0.5  # since a face was last seen without a body
INT16_FULL_SCALE = 32768
ENGAGEMENT_CODES = {None: 0, "disengaged": 1, "engaging": 2, "engaged": 3, "disengaging": 4}
EXPRESSION_NAMES = {"fearful": "scared"}  # where hri_msgs differs from our labels


class GestureCode(IntEnum):
    """Lists the constants of `hri_msgs/Gesture`."""

    OTHER = 0
    HANDS_ON_FACE = 1
    ARMS_CROSSED = 2
    LEFT_HAND_RAISED = 3
    RIGHT_HAND_RAISED = 4
    BOTH_HANDS_RAISED = 5
    WAVING = 6


def shared_topics() -> list[Advertise]:
    """Returns the topics that belong to no one person."""
    types = {f"/humans/{name}": "hri_msgs/IdsList" for name in ID_LISTS}
    types |= {GAZING_TOPIC: "hri_msgs/Gaze", "/tf": "tf2_msgs/TFMessage", EVENTS_TOPIC: "std_msgs/String"}
    groups = Advertise(GROUPS_TOPIC, full_name("hri_msgs/Group"), GROUPS_DEPTH)
    return [*(Advertise(topic, full_name(kind)) for topic, kind in types.items()), groups]


class Humans:
    """Keeps the topics under `/humans` up to date. Person 3 is `p3`, with face `f3`, body `b3` and voice `v3`.

    State is sent with every picture and not only when it changes, since a subscriber finds a new person's topics late.
    """

    def __init__(self, options: Options, with_sound: bool) -> None:
        self._options = options
        self._with_sound = with_sound
        self._open_events: dict[int, events.Event] = {}
        self._links: dict[int, dict[str, str]] = {}  # for each person, what their latched topics hold
        self._last_frames: dict[int, Message] = {}  # for each person, their `person_<id>` frame when last seen
        self._face_only_t: dict[int, float] = {}  # for each person, when they were last a face and no body
        self._groups: dict[int, list[str]] = {}
        self._voices: set[int] = set()
        self._with_expression: set[int] = set()  # those for whom an expression has been sent
        self._speaking_voice: int | None = None
        self._state_sent_t = -math.inf

    def actions(self, step: Step, header: Message, crops: Mapping[str, Image]) -> Iterator[TopicAction]:
        """Yields what must be published for a step. Its frame needs no pixels, since `crops` has been cut from them."""
        item = step.item
        step = replace(step, people=People(self._settled(person) for person in step.people))
        present = {person.id for person in step.people}
        self._update_open_events(step)
        speaking = self._voice_now(step)
        transcripts = [
            (event.person if event.person and event.person in present else UNKNOWN_SPEAKER, event)
            for event in step.events
            if isinstance(event, events.Transcript)
        ]
        heard = {voice for voice, _ in transcripts} | (set() if speaking is None else {speaking})
        new_voices = heard - self._voices
        self._voices |= new_voices
        for voice in sorted(new_voices):
            yield Advertise(f"{_voice_prefix(voice)}speech", full_name("hri_msgs/LiveSpeech"))
        for voice, transcript in transcripts:
            yield Publish(f"{_voice_prefix(voice)}speech", _live_speech(transcript, header))

        has_changed = bool(new_voices) or speaking != self._speaking_voice or present != self._links.keys()
        self._speaking_voice = speaking
        if has_changed or self._is_state_due(step):
            self._state_sent_t = item.t if isinstance(item, Frame | Hop) else max(self._state_sent_t, 0.0)
            yield from self._state(step, header)
        if isinstance(item, Frame):
            yield from self._vision(step, CameraModel.of(self._options, item.width, item.height), header, crops)
        if self._with_sound and isinstance(item, Hop) and speaking is not None:
            yield Publish(f"{_voice_prefix(speaking)}audio", _audio(item))
        for event in step.events:
            yield Publish(EVENTS_TOPIC, message("std_msgs/String", data=json.dumps(event.to_dict())))
        if step.is_last:
            self._state_sent_t = -math.inf

    def _settled(self, person: Person) -> Person:
        """Returns someone whose lone face has just been lost as remembered, so that no body appears for a moment."""
        t = person.since + person.dwell_s
        if person.body:
            self._face_only_t.pop(person.id, None)
        elif person.face:
            self._face_only_t[person.id] = t
        elif t - self._face_only_t.get(person.id, -math.inf) < BOX_IS_BODY_AFTER_S:
            return replace(person, in_view=False)
        return person

    def _update_open_events(self, step: Step) -> None:
        for event in step.events:
            if event.phase == "start":
                self._open_events[event.id] = event
            elif event.phase == "end":
                self._open_events.pop(event.id, None)

    def _voice_now(self, step: Step) -> int | None:
        """Returns the number of the voice that is speaking, or None in silence."""
        if not any(isinstance(event, events.Speech) for event in self._open_events.values()):
            return None
        return step.speaker.id if step.speaker else UNKNOWN_SPEAKER

    def _is_state_due(self, step: Step) -> bool:
        if step.is_last and self._state_sent_t > -math.inf:
            return True
        if isinstance(step.item, Hop):
            return step.item.t - self._state_sent_t >= SOUND_ONLY_INTERVAL_S
        return isinstance(step.item, Frame)

    def _state(self, step: Step, header: Message) -> Iterator[TopicAction]:
        """Yields the lists of ids and each person's status, and drops the topics of those who have left."""
        for voice in sorted(self._voices):
            is_speaking = message("std_msgs/Bool", data=voice == self._speaking_voice)
            yield Publish(f"{_voice_prefix(voice)}is_speaking", is_speaking)
        gone = self._links.keys() - {person.id for person in step.people}
        gone_voices = self._voices.copy() if step.is_last else self._voices & gone
        self._voices -= gone_voices
        persons = [f"p{person.id}" for person in step.people]
        faces = [f"f{person.id}" for person in step.people if _has_face(person)]
        bodies = [f"b{person.id}" for person in step.people if frames.has_body(person)]
        voices = [f"v{each}" for each in sorted(self._voices)]
        for name, ids in zip(ID_LISTS, (faces, bodies, voices, persons, persons)):
            yield Publish(f"/humans/{name}", message("hri_msgs/IdsList", header=header, ids=ids))
        for person in step.people:
            yield from self._person(person, header)
        yield from self._group_changes(step.people, header)
        for number in sorted(gone):
            del self._links[number]
            self._last_frames.pop(number, None)
            self._face_only_t.pop(number, None)
            self._with_expression.discard(number)
            yield from (Unadvertise(f"/humans/{kind}/{kind[0]}{number}/") for kind in ("faces", "bodies", "persons"))
        yield from (Unadvertise(_voice_prefix(number)) for number in sorted(gone_voices))

    def _person(self, person: Person, header: Message) -> Iterator[Publish]:
        number = person.id
        prefix = f"/humans/persons/p{number}/"
        if number not in self._links:
            self._links[number] = {}
            yield Publish(f"{prefix}anonymous", message("std_msgs/Bool", data=True), latched_depth=1)
        parts = {"face_id": _has_face(person), "body_id": frames.has_body(person), "voice_id": number in self._voices}
        for name, is_tracked in parts.items():
            link = f"{name[0]}{number}" if is_tracked else ""
            if link != self._links[number].get(name, ""):
                self._links[number][name] = link
                yield Publish(prefix + name, message("std_msgs/String", data=link), latched_depth=1)
        level = ENGAGEMENT_CODES[person.engagement]
        yield Publish(f"{prefix}engagement_status", message("hri_msgs/EngagementLevel", header=header, level=level))
        if person.in_view and person.distance_m is not None:
            confidence = 1.0
        else:
            confidence = REMEMBERED_CONFIDENCE if number in self._last_frames else 0.0
        yield Publish(f"{prefix}location_confidence", message("std_msgs/Float32", data=confidence))

    def _group_changes(self, people: People, header: Message) -> Iterator[Publish]:
        """Yields every group whenever one has changed, so that the latched messages always describe them all.

        A group that has dispersed is sent once more, with no members.
        """
        groups: dict[int, list[str]] = {}
        for person in people:
            if person.group is not None:
                groups.setdefault(person.group, []).append(f"p{person.id}")
        groups = {number: members for number, members in groups.items() if len(members) > 1}
        if groups != self._groups:
            for number in sorted(self._groups | groups):
                group = message("hri_msgs/Group", header=header, group_id=f"g{number}", members=groups.get(number, []))
                yield Publish(GROUPS_TOPIC, group, GROUPS_DEPTH)
            self._groups = groups

    def _vision(
        self, step: Step, camera: CameraModel, header: Message, crops: Mapping[str, Image]
    ) -> Iterator[Publish]:
        """Yields what was measured in a picture: faces, bodies, gazes and TF frames."""
        size = (camera.width, camera.height)
        transforms = []
        for person in step.people:
            if _has_face(person):
                yield from self._face(person, size, header, crops.get(f"f{person.id}"))
            if frames.has_body(person):
                yield from self._body(person, size, header, crops.get(f"b{person.id}"))
            if EyeContact.type in person.active:
                gaze = message("hri_msgs/Gaze", header=header, sender=f"p{person.id}", receiver="")
                yield Publish(GAZING_TOPIC, gaze)
            transforms += self._transforms(person, camera, header)
        if transforms:
            yield Publish("/tf", message("tf2_msgs/TFMessage", transforms=transforms))

    def _transforms(self, person: Person, camera: CameraModel, header: Message) -> list[Message]:
        """Returns a person's frames. Someone who is only remembered stays, with their voice, where last seen."""
        has_voice = person.id in self._voices
        options = self._options
        if person.in_view and (
            found := frames.transforms(person, camera, options.mirrored, header, options.rotate, has_voice)
        ):
            self._last_frames[person.id] = found[0]
            return found
        if (last := self._last_frames.get(person.id)) is None:
            return []
        names = [f"person_p{person.id}", *([f"voice_v{person.id}"] if has_voice else [])]
        return [Message(last.type, last.fields | {"header": header, "child_frame_id": name}) for name in names]

    def _face(self, person: Person, size: tuple[int, int], header: Message, crop: Image | None) -> Iterator[Publish]:
        assert person.face
        prefix = f"/humans/faces/f{person.id}/"
        yield Publish(f"{prefix}roi", _region(points.face_box(person.face, size), header))
        marks = points.facial_landmarks(person.face, size, self._options.mirrored)
        landmarks = message("hri_msgs/FacialLandmarks", header=header, landmarks=marks, height=size[1], width=size[0])
        yield Publish(f"{prefix}landmarks", landmarks)
        if person.emotion and person.emotion.label:
            self._with_expression.add(person.id)
        if person.id in self._with_expression:
            yield Publish(f"{prefix}expression", _expression(person.emotion, header))
        if crop is not None:
            yield Publish(f"{prefix}cropped", _image(crop, header))

    def _body(self, person: Person, size: tuple[int, int], header: Message, crop: Image | None) -> Iterator[Publish]:
        prefix = f"/humans/bodies/b{person.id}/"
        yield Publish(f"{prefix}roi", _region(person.box, header))
        if person.body:
            joints = points.skeleton(person.body, size)
            yield Publish(f"{prefix}skeleton2d", message("hri_msgs/Skeleton2D", header=header, skeleton=joints))
        yield Publish(
            f"{prefix}gesture", message("hri_msgs/Gesture", header=header, gesture=int(self._gesture(person)))
        )
        if crop is not None:
            yield Publish(f"{prefix}cropped", _image(crop, header))

    def _gesture(self, person: Person) -> GestureCode:
        """Returns the one gesture that the message can hold. A wave is also a raised hand, so it goes first."""
        own = [event for event in self._open_events.values() if event.person == person.id]
        raised = {event.side for event in own if isinstance(event, HandRaised)}
        ranked = [
            (Wave.type in person.active, GestureCode.WAVING),
            (len(raised) == 2, GestureCode.BOTH_HANDS_RAISED),
            ("left" in raised, GestureCode.LEFT_HAND_RAISED),
            ("right" in raised, GestureCode.RIGHT_HAND_RAISED),
            (HandOnFace.type in person.active, GestureCode.HANDS_ON_FACE),
            (ArmsCrossed.type in person.active, GestureCode.ARMS_CROSSED),
        ]
        return next((gesture for is_on, gesture in ranked if is_on), GestureCode.OTHER)


def _has_face(person: Person) -> bool:
    return person.in_view and person.face is not None


def _voice_prefix(number: int) -> str:
    return f"/humans/voices/v{number}/"


def _live_speech(transcript: events.Transcript, header: Message) -> Message:
    words = {"incremental": transcript.text, "final": transcript.text, "locale": transcript.language}
    return message("hri_msgs/LiveSpeech", header=header, confidence=float(transcript.confidence), **words)


def _audio(hop: Hop) -> Message:
    samples = (hop.samples * INT16_FULL_SCALE).round().clip(-INT16_FULL_SCALE, INT16_FULL_SCALE - 1).astype("<i2")
    return message("audio_common_msgs/AudioData", data=samples.view(np.uint8))


def _expression(reading: Reading | None, header: Message) -> Message:
    """Returns an expression. The message has no "unknown", so a lapsed label is sent as neutral with no confidence."""
    fields = {"expression": "neutral", "valence": 0.0, "arousal": 0.0, "confidence": 0.0}
    if reading and reading.label:
        fields = {
            "expression": EXPRESSION_NAMES.get(reading.label, reading.label),
            "valence": float(reading.valence or 0),
            "arousal": float(reading.arousal or 0),
            "confidence": float(reading.scores.get(reading.label, 0)),
        }
    return message("hri_msgs/Expression", header=header, **fields)


def _image(bgr: Image, header: Message) -> Message:
    height, width, _ = bgr.shape
    layout = {"height": height, "width": width, "encoding": "bgr8", "is_bigendian": 0, "step": 3 * width}
    return message("sensor_msgs/Image", header=header, data=bgr.ravel(), **layout)


def _region(box: Box, header: Message) -> Message:
    corners = dict(zip(("xmin", "ymin", "xmax", "ymax"), np.clip(box, 0.0, 1.0).tolist()))
    return message("hri_msgs/NormalizedRegionOfInterest2D", header=header, c=1.0, **corners)
