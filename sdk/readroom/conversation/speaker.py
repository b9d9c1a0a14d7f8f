"""Decides when the evidence is strong enough to name the speaker, and when the voice has become someone else's."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from readroom.audio.pipeline import AudioPipeline
from readroom.conversation.lip_match import LipMatcher
from readroom.conversation.speaker_belief import SpeakerBelief
from readroom.conversation.speech import WELL_SUPPORTED_PROBABILITY, Utterance
from readroom.core.state import LipSync, People, Person

REVIEW_EVERY_S = 0.15
SURE_PROBABILITY = 0.95  # names a speaker in mid-speech
LAST_PROBABILITY = 0.6  # names one as the speech ends, when no more evidence will come
MIN_MEAN_PROBABILITY = 0.7  # over speech that was never settled, whose last moment must not decide for all of it
MEAN_AFTER_S = 3.0  # shorter speech is mostly spent gathering evidence
LOST_PROBABILITY = 0.08  # takes the voice from its speaker, at the default sensitivity of `interruption`
BEYOND_DOUBT_PROBABILITY = 0.99  # a mouth that talks unheard can reach `SURE_PROBABILITY` by chance, but seldom this
OFF_SCREEN_PROBABILITY = 0.95
SETTLED_AFTER_S = 1.2  # a choice that was beyond doubt this long after the onset stands, whoever speaks later
EVIDENCE_LAG_S = 0.3  # from a change of speaker to its first sign in the evidence


class SpeakerChange(NamedTuple):
    """Holds the decision that the voice is someone else's."""

    person: int | None
    onset: float | None
    """When they took over. It is None if the voice was theirs all along."""


class SpeakerChooser:
    """Says whose the voice is, and names nobody while the evidence is weak."""

    def __init__(self, audio: AudioPipeline, matcher: LipMatcher) -> None:
        self.belief = SpeakerBelief(audio, matcher)
        self.lip_sync: dict[int, LipSync | None] = {}
        self.strictness = 1.0
        """Raises the evidence that is needed to take the voice from its speaker."""
        self._audio = audio
        self._has_untracked = False  # whether anyone in the picture is not followed
        self._reviewed_t = -math.inf
        self._ended_t = -math.inf
        self._sure_t = -math.inf  # when the present choice was last beyond doubt
        self._summed: defaultdict[int, float] = defaultdict(
            float
        )  # each person's probability, over the reviews of this utterance
        self._reviews = 0

    @property
    def is_due(self) -> bool:
        """Whether it is time to review the choice."""
        return self._audio.t - self._reviewed_t >= REVIEW_EVERY_S

    def is_settled(self, utterance: Utterance) -> bool:
        """Returns whether the choice has held for so long that another voice would be a second speaker."""
        return self._sure_t - utterance.onset >= SETTLED_AFTER_S

    def see(self, people: Sequence[Person], t: float) -> None:
        """Reads a frame's people."""
        self.belief.see(people, t)
        self._has_untracked = isinstance(people, People) and bool(people.untracked or people.outside)

    def forget(self, person: int) -> None:
        """Drops what is known of someone who has left."""
        self.belief.forget(person)
        self.lip_sync.pop(person, None)

    def begin(self, onset: float) -> Utterance:
        """Returns the utterance for speech that has just begun, with its speaker if that is already clear."""
        self.belief.begin(onset, max(0.0, onset - self._ended_t))
        self._weigh()
        return self.utterance(onset, self._named(SURE_PROBABILITY))

    def utterance(self, onset: float, speaker: int | None) -> Utterance:
        """Returns a new utterance, and follows it from now on."""
        self._sure_t, self._reviews = -math.inf, 0
        self._summed.clear()
        utterance = Utterance(onset)
        self.rename(utterance, speaker)
        return utterance

    def rename(self, utterance: Utterance, speaker: int | None) -> None:
        """Gives the whole utterance to this speaker."""
        utterance.speaker = speaker
        self._note_support(utterance)

    def review(self, utterance: Utterance) -> SpeakerChange | None:
        """Weighs the last moments, and returns a change if the voice is clearly someone else's."""
        self._weigh()
        self._reviews += 1
        for person in self.belief.candidates:
            self._summed[person] += self.belief[person]
        self._note_support(utterance)
        named = self._named(SURE_PROBABILITY)
        is_lost = utterance.speaker is not None and self.belief[utterance.speaker] < LOST_PROBABILITY**self.strictness
        if named == utterance.speaker or not (is_lost or (utterance.speaker is None and named is not None)):
            return None
        return SpeakerChange(named, self._sure_t - EVIDENCE_LAG_S if self.is_settled(utterance) else None)

    def finish(self, utterance: Utterance, end_t: float) -> None:
        """Makes the last choice for an utterance that has ended in a pause."""
        self._ended_t = end_t
        self.belief.weigh(end_t)
        if not self.is_settled(utterance):
            keeps_name = utterance.speaker is not None and self.belief[utterance.speaker] >= LAST_PROBABILITY
            speaker = utterance.speaker if keeps_name else self._named(LAST_PROBABILITY)
            is_weak = speaker is not None and end_t - utterance.onset > MEAN_AFTER_S and self._has_wavered(speaker)
            self.rename(utterance, None if is_weak else speaker)

    def _has_wavered(self, person: int) -> bool:
        """Returns whether they are not sure to be the speaker even now, and were not likely to be on the whole."""
        is_sure = self.belief[person] >= WELL_SUPPORTED_PROBABILITY
        return not is_sure and self._summed[person] < MIN_MEAN_PROBABILITY * self._reviews

    def _weigh(self) -> None:
        self._reviewed_t = self._audio.t
        self.belief.weigh()
        self.lip_sync = {person: each.lips.sync(self._audio) for person, each in self.belief.candidates.items()}

    def _named(self, min_probability: float) -> int | None:
        """Returns who is at least that likely. Having spoken last is not enough: they must show it now."""
        showing = (person for person, each in self.belief.candidates.items() if each.shows_speech)
        return next((person for person in showing if self.belief[person] >= min_probability), None)

    def _note_support(self, utterance: Utterance) -> None:
        belief, candidates = self.belief, self.belief.candidates
        if utterance.speaker is not None:
            is_sure = belief[utterance.speaker] >= BEYOND_DOUBT_PROBABILITY
        else:
            readable = [belief[person] for person, each in candidates.items() if each.is_readable]
            is_sure = bool(readable) and 1 - sum(readable) >= OFF_SCREEN_PROBABILITY
        if is_sure:
            self._sure_t = self._audio.t
        if is_sure or not self.is_settled(utterance):
            in_view = sum(belief[person] for person, each in candidates.items() if each.in_view)
            utterance.confidence = 0.0 if utterance.speaker is None else belief[utterance.speaker]
            utterance.out_of_view_probability = 0.0 if self._has_untracked else 1 - in_view
        utterance.is_off_screen = utterance.speaker is None and self.is_settled(utterance)
