"""A cue's score with its reason, and the scores of a cue that can't be measured."""

Score = tuple[float, str]
"""A value from 0 to 1, and the reason when it is low. So `min` of several is the weakest condition, with its reason."""

NO_FACE = (0.0, "face not seen")
NO_BODY = (0.0, "body not seen")
CAMERA_MOVES = (0.0, "the camera is moving")
TURNED_AWAY = (0.0, "the head is turned away")
