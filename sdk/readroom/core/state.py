"""What readroom knows about the people in view. All of it is immutable; what is unknown is None.

Points are in pixels of the upright picture: x to the right, y down, and z away from the camera at the scale of x.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from readroom.core.numeric import Floats

Side = Literal["left", "right"]
"""The person's own."""
SIDES: tuple[Side, Side] = ("left", "right")
EngagementLevel = Literal["disengaged", "engaging", "engaged", "disengaging"]


class Box(NamedTuple):
    """Fractions of the upright picture."""

    x0: float
    y0: float
    x1: float
    y1: float


class Head(NamedTuple):
    """Degrees from facing the camera: yaw to the picture's right, pitch up, roll clockwise in the picture."""

    yaw: float
    pitch: float
    roll: float


class Gaze(NamedTuple):
    """Degrees from looking into the camera, by head and irises: yaw to the picture's right, pitch up."""

    yaw: float
    pitch: float


class Voice(NamedTuple):
    """The sound at this moment."""

    level_db: float
    """Relative to full scale."""
    pitch_hz: float | None
    speech_probability: float


@dataclass(frozen=True, eq=False)
class Face:
    """One person's face mesh, and what is measured on it."""

    points: Floats
    """468 x 3, in the order of MediaPipe's face mesh."""
    shape: Floats
    """The same points turned to face the camera, in units of the distance between the outer eye corners."""
    movements: Mapping[str, float]
    """Named facial movements, each from 0 to 1."""
    eye_aspect: float
    """The eyes' height over their width: about 0.3 when open."""
    width_px: float
    """The distance between the outer eye corners, as if facing the camera."""
    gaze: Gaze | None = None
    """None while the eyes can't be seen: a small or turned face, or sunglasses."""
    irises: Floats | None = None
    """2 x 2: the centres of the irises, the one further left in the picture first."""
    is_carried: bool = False
    """The face's pixels have only shifted since it was last measured, and that mesh was moved with them."""
    mesh_pose: Head | None = None
    """The angles of the mesh itself, which understate a large turn. Emotion models are trained on these."""


@dataclass(frozen=True, eq=False)
class Body:
    """The pose of one person."""

    points: Floats
    """33 x 3, in the order of `Joint`."""
    visibility: Floats
    """For each point, 0 to 1. Points below 0.5 are guesses."""
    shoulder_px: float
    """The width of the shoulders, as if facing the camera: a unit for this body's lengths."""
    t: float
    """When it was measured. Bodies are measured less often than faces."""


@dataclass(frozen=True, eq=False)
class Hand:
    """A lifted hand."""

    side: Side
    points: Floats
    """21 x 3: the wrist, then four points from base to tip for each finger, thumb first."""
    t: float


@dataclass(frozen=True)
class LipSync:
    """How well a mouth has matched the sound over the last seconds."""

    match: float
    """Correlation, -1 to 1, when the two are taken as in sync."""
    offset_s: float
    """The shift at which they match best. Positive when the sound is late."""


@dataclass(frozen=True)
class Reading:
    """An expression, as the behavior model reads it. It is not a measurement of feeling."""

    label: str | None
    """None while the evidence is too weak."""
    scores: Mapping[str, float]
    valence: float | None
    arousal: float | None
    openness: float | None
    """Of the arms, from -1 (crossed) to 1 (spread)."""
    evidence: Mapping[str, Mapping[str, float]]


class Signal(float):
    """A cue's score at this moment, from 0 to 1."""

    threshold: float
    """The cue fires once the score has stayed at or above this."""
    reason: str | None
    """What holds the score under the threshold, such as "wrist not seen". None when nothing does."""

    def __new__(cls, score: float, threshold: float = 0.5, reason: str | None = None) -> "Signal":
        self = super().__new__(cls, score)
        self.threshold, self.reason = threshold, reason
        return self


@dataclass(frozen=True)
class Person:
    """Someone in view, at one moment. docs/api.md describes the fields."""

    id: int
    box: Box
    since: float
    """The stream time at which they arrived."""
    distance_m: float | None = None
    bearing_deg: float | None = None
    """Positive to the picture's right."""
    head: Head | None = None
    face: Face | None = None
    body: Body | None = None
    hands: tuple[Hand, ...] = ()
    active: frozenset[str] = frozenset()
    """The cues that are on now."""
    engagement: EngagementLevel | None = None
    dwell_s: float = 0.0
    """How long they have been here."""
    emotion: Reading | None = None
    lip_sync: LipSync | None = None
    has_shown_life: bool = True
    """False while their face has been just like a flat picture, as a poster's is until it is dropped."""
    signals: Mapping[str, Signal] = field(default_factory=dict, hash=False)
    """By the name of each cue that runs."""
    in_view: bool = True
    """False while they are hidden, and only remembered."""
    group: int | None = None
    """A number shared by people who arrived together and have stayed together. None for someone alone."""


class Outsider(NamedTuple):
    """Someone who is seen, but whom the zone keeps out."""

    box: Box
    head: tuple[float, float]
    """The point that was tested against the zone, as fractions of the picture."""
    distance_m: float | None
    reason: Literal["region", "excluded", "too_far", "too_near"]


class People(tuple[Person, ...]):
    """Everyone in view at one moment, in order of arrival."""

    _untracked: int
    _outside: tuple[Outsider, ...]

    def __new__(cls, people: Iterable[Person] = (), untracked: int = 0, outside: Iterable[Outsider] = ()) -> "People":
        self = super().__new__(cls, people)
        self._untracked, self._outside = untracked, tuple(outside)
        return self

    @property
    def untracked(self) -> int:
        """How many more were noticed, but not followed because of `max_people`."""
        return self._untracked

    @property
    def outside(self) -> tuple[Outsider, ...]:
        """Those who are seen, but whom the zone keeps out. They give no events."""
        return self._outside

    def get(self, id: int | None) -> Person | None:
        """Returns the person with this id, or None if they are not here."""
        return next((person for person in self if person.id == id), None)


class Joint:
    """Indices into `Body.points`, in the order of MediaPipe's pose. Left and right are the person's own."""

    NOSE = 0
    LEFT_EYE, RIGHT_EYE = 2, 5
    LEFT_EAR, RIGHT_EAR = 7, 8
    LEFT_SHOULDER, RIGHT_SHOULDER = 11, 12
    LEFT_ELBOW, RIGHT_ELBOW = 13, 14
    LEFT_WRIST, RIGHT_WRIST = 15, 16
    LEFT_PINKY, RIGHT_PINKY = 17, 18
    LEFT_INDEX, RIGHT_INDEX = 19, 20
    LEFT_HIP, RIGHT_HIP = 23, 24
    LEFT_KNEE, RIGHT_KNEE = 25, 26
    LEFT_ANKLE, RIGHT_ANKLE = 27, 28
