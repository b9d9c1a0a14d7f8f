"""Defines a cue's score, and the scores of a cue that can't be measured."""

Score = tuple[float, str]
"""A value from 0 to 1, with the reason to give when it is low.

The `min` of several is therefore the weakest condition, together with its reason.
"""

NO_FACE: Score = (0.0, "face not seen")
NO_BODY: Score = (0.0, "body not seen")
CAMERA_MOVES: Score = (0.0, "the camera is moving")
TURNED_AWAY: Score = (0.0, "the head is turned away")
