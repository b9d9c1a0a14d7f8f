"""Camera and microphone in; events out, per person, on a small CPU, with nothing leaving the device."""

from importlib.metadata import version

from readroom.core.calibration import Calibration
from readroom.core.errors import DeviceError, InputError, MediaWarning, ModelError, ReadroomError
from readroom.core.options import Zone
from readroom.core.state import Joint, Person
from readroom.events import (
    ArmsCrossed,
    Blink,
    BrowRaise,
    Clap,
    Device,
    Emotion,
    Engagement,
    Event,
    EyeContact,
    EyesClosed,
    Frown,
    HandOnFace,
    HandRaised,
    HeadShake,
    Incongruence,
    Interruption,
    Laughter,
    LeanIn,
    Nod,
    Point,
    Presence,
    Proximity,
    Sarcasm,
    Sentiment,
    Shrug,
    Smile,
    Speech,
    ThumbsDown,
    ThumbsUp,
    Transcript,
    Turn,
    TurnEnd,
    Wave,
    YesNo,
)
from readroom.questions.answer import Answer
from readroom.questions.query import Query
from readroom.replays.extractor import Features, features
from readroom.room import Room, replay
from readroom.settings import load_options
from readroom.timeline import Timeline
from readroom.vision.landmarks import Landmarks

__version__ = version("readroom")
__all__ = [
    "Answer",
    "ArmsCrossed",
    "Blink",
    "BrowRaise",
    "Calibration",
    "Clap",
    "Device",
    "DeviceError",
    "Emotion",
    "Engagement",
    "Event",
    "EyeContact",
    "EyesClosed",
    "Features",
    "Frown",
    "HandOnFace",
    "HandRaised",
    "HeadShake",
    "Incongruence",
    "InputError",
    "Interruption",
    "Joint",
    "Landmarks",
    "Laughter",
    "LeanIn",
    "MediaWarning",
    "ModelError",
    "Nod",
    "Person",
    "Point",
    "Presence",
    "Proximity",
    "Query",
    "ReadroomError",
    "Room",
    "Sarcasm",
    "Sentiment",
    "Shrug",
    "Smile",
    "Speech",
    "ThumbsDown",
    "ThumbsUp",
    "Timeline",
    "Transcript",
    "Turn",
    "TurnEnd",
    "Wave",
    "YesNo",
    "Zone",
    "features",
    "load_options",
    "replay",
]
