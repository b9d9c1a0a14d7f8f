"""One person's emotion as it goes: fuses the newest evidence, abstains when it is weak, and reports changes."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from readroom.behavior.body_motion import arousal_and_openness
from readroom.behavior.circumplex import CIRCUMPLEX
from readroom.behavior.live_rules import LiveRules
from readroom.behavior.model import by_source, probabilities
from readroom.behavior.observer import Observation
from readroom.behavior.resting_face import RestingFace
from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.numeric import Floats
from readroom.core.state import Reading
from readroom.core.tuning import Hysteresis, Switch

BODY_SHARE_OF_AROUSAL = 0.15  # beside a face or a voice
STANDS_S = {"pixels": 0.7, "mesh": 0.7, "points": 1.0, "voice": 2.0, "body": 2.0, "words": 2.5}
PICTURE_LAG_S = 0.2
CONFIDENT, CONFIDENT_WORDS = 0.6, 0.5
OPPOSITE = -0.3  # a product of valences. Words tell good from bad far better than one bad from another.
DISAGREEMENT = Hysteresis(on_after_s=0.5, off_after_s=3.0)


class EmotionTracker:
    def __init__(self, labels: Sequence[str], emitter: Emitter, person: int | None, rules: LiveRules) -> None:
        self.reading: Reading | None = None
        self._labels, self._emitter, self._person, self._rules = labels, emitter, person, rules
        self._prior = np.array([rules.neutral_prior * (label == "neutral") for label in labels])
        self._evidence: dict[str, tuple[float, Floats]] = {}
        self._shown: dict[str, tuple[float, str, float]] = {}  # when face and voice last confidently showed what
        self._body: tuple[float, float] | None = None
        self._voice_arousal: float | None = None
        self._resting = RestingFace(labels, rules.resting_face_lift)
        self._label: str | None = None
        self._reported: str | None = None
        self._candidate: tuple[str | None, float] = (None, 0.0)
        self._disagreement = Switch(DISAGREEMENT)
        self._next_t = -math.inf

    def add(self, observation: Observation, logits: Floats, arousal: float | None = None) -> None:
        t, modality = observation.t, observation.modality
        if modality in ("pixels", "mesh") and modality in self._evidence:
            before_t, before = self._evidence[modality]
            logits = logits + (before - logits) * math.exp((before_t - t) / PICTURE_LAG_S)
        if modality == "body":
            self._body = arousal_and_openness(observation.features)
        elif modality == "voice":
            self._voice_arousal = arousal
        self._evidence[modality] = t, logits
        self._next_t = -math.inf

    def add_words(self, logits: Floats, weight: float, onset: float, t: float) -> None:
        """Words come late, so they are compared with what face and voice showed since they began."""
        self._evidence["words"], self._next_t = (t, weight * logits), -math.inf
        words_p, words = _likeliest(self._scores(logits))
        for source, (shown_t, label, p) in self._shown.items():
            valences = [CIRCUMPLEX.get(each, (0, 0))[0] for each in (words, label)]
            if words_p >= CONFIDENT_WORDS and shown_t >= onset and valences[0] * valences[1] < OPPOSITE:
                payload = {"words": words, source: label}
                self._emitter.instant(events.Incongruence, self._person, onset, min(p, words_p), **payload)
                break

    def tick(self, t: float, talking: bool, at_once: bool, is_quiet: bool = False) -> None:
        """`is_quiet` keeps it from reporting anything until there is a label other than neutral."""
        if t < self._next_t:
            return
        self._next_t = t + 0.19
        self._evidence = {name: each for name, each in self._evidence.items() if t - each[0] <= STANDS_S[name]}
        sources = by_source({name: logits for name, (_, logits) in self._evidence.items()})
        if "face" in sources:
            weight = self._rules.talking_face_weight if talking else 1
            sources["face"] = weight * self._resting.corrected(sources["face"], t)
        evidence = {name: self._scores(logits) for name, logits in sources.items()}
        # A body alone has not earned a label.
        scores = self._scores(*sources.values(), self._prior * (not at_once)) if sources.keys() - {"body"} else {}
        onset = self._decide(scores, t, at_once)
        self.reading = self._read(scores, evidence) if sources else None
        if self._label != self._reported and not (is_quiet and {self._label, self._reported} == {None, "neutral"}):
            self._reported = self._label
            self._report(self.reading or self._read({}, {}), onset)
        self._compare(evidence, t)

    def _scores(self, *logits: Floats) -> Mapping[str, float]:
        return MappingProxyType(dict(zip(self._labels, probabilities(*logits).round(4).tolist())))

    def _decide(self, scores: Mapping[str, float], t: float, at_once: bool) -> float:
        """Updates the label, and returns since when the evidence has been for it."""
        rules, best = self._rules, max(scores, key=scores.__getitem__, default=None)
        wanted = self._label if scores.get(self._label or "", 0) >= rules.keep else None
        if best and scores[best] >= (rules.enter_neutral if best == "neutral" or at_once else rules.enter):
            wanted = best
        if wanted != self._candidate[0]:
            self._candidate = wanted, t
        since = self._candidate[1]
        wait_s = rules.change_after_s if wanted else rules.doubt_after_s
        if wanted and self._label:
            wait_s = rules.after_s.get(wanted, wait_s)
        if at_once or t - since >= wait_s:
            self._label = wanted
        return since

    def _read(self, scores: Mapping[str, float], evidence: dict[str, Mapping[str, float]]) -> Reading:
        valence = arousal = openness = None
        if scores and scores.keys() <= CIRCUMPLEX.keys():
            valence, arousal = (np.array(list(scores.values())) @ [CIRCUMPLEX[label] for label in scores]).tolist()
        if "voice" in evidence and self._voice_arousal is not None:
            arousal = max(-1.0, min(1.0, self._voice_arousal))
        if "body" in evidence and self._body:
            energy, openness = self._body
            arousal = energy if arousal is None else arousal + BODY_SHARE_OF_AROUSAL * (energy - arousal)
        valence, arousal, openness = (None if x is None else round(x, 3) for x in (valence, arousal, openness))
        return Reading(self._label, MappingProxyType(scores), valence, arousal, openness, MappingProxyType(evidence))

    def _report(self, reading: Reading, onset: float) -> None:
        payload = vars(reading) | {
            "scores": dict(reading.scores),
            "evidence": {name: dict(scores) for name, scores in reading.evidence.items()},
        }
        self._emitter.instant(
            events.Emotion, self._person, onset, reading.scores.get(reading.label or "", 0), **payload
        )

    def _compare(self, evidence: dict[str, Mapping[str, float]], t: float) -> None:
        """A calm face over an emotional voice is common, so neutral disagrees with nothing."""
        shown = {source: _likeliest(evidence.get(source, {})) for source in ("face", "voice")}
        self._shown |= {source: (t, label, p) for source, (p, label) in shown.items() if p >= CONFIDENT}
        (face_p, face), (voice_p, voice) = shown.values()
        confidence = min(face_p, voice_p)
        differ = confidence >= CONFIDENT and face != voice and "neutral" not in (face, voice)
        if self._disagreement.update(differ, t) and differ:
            onset = self._disagreement.onset
            self._emitter.instant(events.Incongruence, self._person, onset, confidence, face=face, voice=voice)


def _likeliest(scores: Mapping[str, float]) -> tuple[float, str]:
    return max(((p, label) for label, p in scores.items()), default=(0.0, ""))
