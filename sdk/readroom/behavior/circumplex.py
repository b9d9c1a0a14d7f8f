"""Valence and arousal of each label: its place on Russell's circumplex, as we set it. No data was fitted."""

CIRCUMPLEX = {
    "neutral": (0.0, 0.0),
    "happy": (0.8, 0.5),
    "sad": (-0.7, -0.5),
    "angry": (-0.6, 0.8),
    "fearful": (-0.7, 0.7),
    "disgusted": (-0.7, 0.2),
    "surprised": (0.2, 0.8),
}
