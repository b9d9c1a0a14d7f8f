"""Scores the `speech` events against the TEN VAD test set."""

import numpy as np

from readroom.sources.media_file import MediaFile
from testbed.shared_data import DATA, Runner, Tally, spans


def speech_detection() -> Tally:
    """Returns the tally of every 10 ms, by the onsets of `speech` events."""
    runner, tally = Runner(cues=["speech"]), Tally()
    for path in sorted((DATA / "sound/vad").glob("*.flac")):
        segments = np.array(path.with_suffix(".scv").read_text().strip().split(",")[1:], float).reshape(-1, 3)
        heard = spans(runner.events(MediaFile(path)), "speech")
        for start, end, is_speech in segments.tolist():
            for t in np.arange(start, end, 0.01):
                tally.add(bool(is_speech), any(a <= t < b for a, b in heard), 0.01)
    return tally
