"""Every type of event. A cue's is declared beside the cue."""

# ruff: noqa: I001
from readroom.core.events import *  # noqa: F403
from readroom.cues.arms_crossed import ArmsCrossed as ArmsCrossed
from readroom.cues.brows import BrowRaise as BrowRaise, Frown as Frown
from readroom.cues.clap import Clap as Clap
from readroom.cues.engagement import Engagement as Engagement
from readroom.cues.eye_contact import EyeContact as EyeContact
from readroom.cues.eyelids import Blink as Blink, EyesClosed as EyesClosed
from readroom.cues.hand_on_face import HandOnFace as HandOnFace
from readroom.cues.hand_raised import HandRaised as HandRaised
from readroom.cues.head_gestures import HeadShake as HeadShake, Nod as Nod
from readroom.cues.lean_in import LeanIn as LeanIn
from readroom.cues.point import Direction as Direction, Point as Point
from readroom.cues.proximity import Proximity as Proximity, ProximityZone as ProximityZone
from readroom.cues.shrug import Shrug as Shrug
from readroom.cues.smile import Smile as Smile
from readroom.cues.thumbs import ThumbsDown as ThumbsDown, ThumbsUp as ThumbsUp
from readroom.cues.wave import Wave as Wave
from readroom.cues.yes_no import YesNo as YesNo
