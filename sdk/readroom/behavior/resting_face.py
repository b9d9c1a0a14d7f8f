"""What a person's face says all the time says nothing."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from readroom.core.numeric import Floats

EVERY_S, KEPT = 0.5, 240  # two minutes
STARTS_AFTER_S, FULL_AFTER_S = 2.0, 6.0
RESTING_PERCENTILE = 30
LARGEST_CORRECTION = 3.0  # in logits: a strong expression still shows, however long it is held
FIRST_DOUBT = 0.4  # until then, any look may be how this face rests
RESTING_LEAD = 1.0  # of neutral over any other label, on a face at rest
USUAL_LEAD, LIFT_AFTER_S = 1.5, (1.0, 3.0)  # a face that rests deeper in neutral than this need move less to leave it


class RestingFace:
    """Takes away a label's lasting lead over neutral. Happy is exempt: nobody's face rests in a smile."""

    def __init__(self, labels: Sequence[str], lift: float) -> None:
        self._lift = lift
        self._neutral = labels.index("neutral") if "neutral" in labels else None
        self._correctable = np.array([label not in ("neutral", "happy") for label in labels])
        self._leads: deque[Floats] = deque(maxlen=KEPT)
        self._learned_t = -np.inf
        self._correction: Floats = np.zeros(len(labels))

    def corrected(self, logits: Floats, t: float) -> Floats:
        if self._neutral is not None and t - self._learned_t >= EVERY_S - 0.05:
            self._learned_t = t
            self._leads.append(logits - logits[self._neutral])
            resting = np.sort(np.array(self._leads), axis=0)[len(self._leads) * RESTING_PERCENTILE // 100]
            trust = np.interp(len(self._leads) * EVERY_S, [STARTS_AFTER_S, FULL_AFTER_S], [0, 1])
            learned = (resting + RESTING_LEAD).clip(0, LARGEST_CORRECTION)
            self._correction = self._correctable * (trust * learned + (1 - trust) * FIRST_DOUBT)
            lift = self._lift * np.interp(len(self._leads) * EVERY_S, LIFT_AFTER_S, [0, 1])
            if self._correctable.any():
                self._correction += self._correctable * lift * min(0, resting[self._correctable].mean() + USUAL_LEAD)
        return logits - self._correction
