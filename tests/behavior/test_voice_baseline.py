"""A voice is read beside its own earlier speech, and a timeline gives the scores of any span."""

import itertools

import numpy as np
import pytest

import readroom
from readroom.behavior.model import CIRCUMPLEX, EMOTION_MODEL, Model, probabilities
from readroom.behavior.observer import Observation
from readroom.behavior.reader import BehaviorReader
from readroom.behavior.voice_baseline import VoiceBaseline
from readroom.core.emitter import Emitter
from readroom.core.items import Sound
from readroom.core.trace import Trace
from readroom.runtime.networks import Networks
from readroom.sources.framer import RATE_HZ
from readroom.sources.media_file import MediaFile
from readroom.training.extract import Collector, observe, read_sound
from testbed.question_scenes import timeline as timeline_of
from testbed.scenes import SAMPLE, begun
from testbed.shared_data import CLIPS, DATA, labelled


def hear(baseline, value, start_t, seconds, calm=1.0):
    """Windows that grow to four seconds and then slide. Returns the baseline and its trust at the last."""
    for t in np.arange(start_t + 0.5, start_t + seconds + 0.01, 0.5):
        span_s = min(t - start_t, 4)
        _, mean, trust = baseline.beside(np.array([value], np.float32), t, span_s)
        baseline.add(np.array([value], np.float32), t, span_s, calm)
    return mean, trust


def test_a_sentence_is_never_its_own_baseline():
    baseline = VoiceBaseline()
    assert hear(baseline, 1, 0, 3)[1] == 0
    mean, trust = hear(baseline, 5, 4, 3)
    assert mean == 1 and trust > 0.5


def test_a_long_outburst_hardly_moves_it():
    baseline = VoiceBaseline()
    hear(baseline, 0, 0, 10)
    assert hear(baseline, 1, 11, 20, calm=0)[0] < 0.15 and hear(baseline, 1, 32, 20)[0] > 0.6


@pytest.mark.parametrize("away_s, is_remembered", [(8, True), (20, False)])
def test_it_outlives_being_hidden_but_not_the_visit(away_s, is_remembered):
    sounds = MediaFile(SAMPLE).sounds()
    features = observe(Networks(), sounds, Collector({"voice"}))["voice"].features[-1]
    emitter, trace = Emitter(frozenset()), Trace(frozenset())
    reader = BehaviorReader(Model.load(EMOTION_MODEL), None, set(), emitter, trace)
    reader.add(Observation(3, 1, "voice", features, 3))
    emitter.advance(5)
    reader.forget(1)
    reader.tick(5 + away_s, None, False)
    for person in (1, 2):
        reader.add(Observation(8 + away_s, person, "voice", features, 3))
    first, back, other = (each.logits for each in trace.evidence)
    assert other == first and (back != first) == is_remembered


def spoken(*paths):
    """The timeline of these clips with pauses between them, and the span of each."""
    pieces = [np.concatenate([read_sound(path), np.zeros(RATE_HZ, np.float32)]) for path in paths]
    edges = np.cumsum([0, *map(len, pieces)]) / RATE_HZ
    return timeline_of([Sound(0.0, np.concatenate(pieces), RATE_HZ)]), list(itertools.pairwise(edges))


def emodb(label, count):
    folder = DATA / "speech/emodb"
    return [folder / row["path"] for row in labelled(folder) if (row["label"], row["subject"]) == (label, "08")][:count]


def best(scores):
    return max(scores, key=scores.get)


@pytest.mark.needs("data")
def test_a_span_has_the_baseline_as_it_stood_then():
    """These clips were trained on: this checks the path, and benchmarks/emotion.py the accuracy."""
    calm, angry = emodb("neutral", 3), emodb("anger", 1)
    timeline, spans = spoken(*calm, *angry)
    assert [best(timeline.emotion(*span)) for span in spans] == ["neutral"] * 3 + ["angry"]
    assert timeline.emotion(*spans[0]) == pytest.approx(spoken(calm[0])[0].emotion(), abs=0.01)


@pytest.mark.needs("data")
def test_someone_who_arrives_angry_stays_angry():
    timeline, spans = spoken(*emodb("anger", 8))
    assert best(timeline.emotion(start_s=spans[-3][0])) == "angry"
    assert {each.label for each in begun(timeline, "emotion")} - {None} == {"angry"}


@pytest.mark.needs("data")
def test_arousal_is_measured_and_not_looked_up():
    """One actor's anger at low and at high intensity."""
    low, high = (
        begun(spoken(DATA / f"speech/cremad/1001_IEO_ANG_{level}.opus")[0], "emotion")[0] for level in ("LO", "HI")
    )
    assert high.arousal > low.arousal + 0.2
    assert abs(low.arousal - sum(p * CIRCUMPLEX[label][1] for label, p in low.scores.items())) > 0.05


def test_a_voice_unlike_any_in_training_gives_flat_scores():
    part = Model.load(EMOTION_MODEL).parts["voice"]
    rows = np.random.default_rng(0).normal(0, 3, (20, part._network.inputs["x"][1])).astype(np.float32)
    rows[:, -1] = 0
    assert probabilities(part.logits(rows)).max() < 0.3


@pytest.mark.parametrize(
    "span, label",
    [
        ({}, "happy"),
        ({"person": 1, "start_s": 5, "end_s": 8}, "happy"),
        ({"start_s": 5, "end_s": 5.1}, "happy"),
        ({"start_s": 11.5}, None),
        ({"person": 2}, None),
        ({"start_s": 99}, None),
    ],
)
def test_spans_and_people(span, label, sample_timeline):
    scores = sample_timeline.emotion(**span)
    assert (scores and best(scores)) == label


@pytest.mark.parametrize("span", [{"start_s": 2, "end_s": 1}, {"end_s": "1"}, {"start_s": np.nan}, {"person": "1"}])
def test_a_bad_span_is_refused(span, sample_timeline):
    with pytest.raises(readroom.InputError, match=next(iter(span))):
        sample_timeline.emotion(**span)


@pytest.mark.needs("data")
def test_people_seen_only_from_behind_have_no_emotion():
    timeline = readroom.replay(CLIPS / "six_visitors.mp4", cues=["emotion", "presence"])
    assert begun(timeline, "presence") and timeline.emotion() is None and b"Emotion over" not in timeline.to_html()
