"""Rebuilds a trace from events alone, so that questions can be asked of a saved log."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from readroom.core.events import Emotion, Event, Presence
from readroom.core.options import Options
from readroom.core.state import Box
from readroom.core.trace import Evidence, PersonObservation, Trace
from readroom.cues.proximity import Proximity
from readroom.engine.plan import CONVERSATION, LANGUAGE, Plan
from readroom.questions.facts import Facts, Happening, Span

STEP_S = 0.5  # a state that held is sampled this often
MOST_STEPS = 200  # for one state, so that a long stay costs little
LEAST_SCORE = 1e-4  # scores are rounded to this


def trace_of(events: Sequence[Event], types: frozenset[str] | None = None) -> Trace:
    """Returns a trace for the events. A log does not say what was looked for, so `types` defaults to a room's."""
    logged = {event.type for event in events}
    trace = Trace((Plan.of(Options()).types if types is None else types) | logged)
    trace.advance(events[-1].t if events else 0.0, list(events))
    trace.has_picture = Presence.type in logged or any(event.person is not None for event in events)
    trace.has_sound = bool(logged & (CONVERSATION | LANGUAGE | {"laughter"}))
    trace.labels = next((tuple(each.scores) for each in events if isinstance(each, Emotion) and each.scores), ())
    begun = {event.id: event for event in events if event.phase != "end"}
    theirs: dict[int | None, list[Happening]] = defaultdict(list)
    for happening in Facts(trace).happenings:
        theirs[happening.person].append(happening)
    for person, happenings in theirs.items():
        timed = [(begun[each.event], each.span) for each in happenings if each.event is not None]
        trace.observations += _observations(person, timed) if person is not None else ()
        trace.evidence += _evidence(trace.labels, timed)
    trace.observations.sort(key=lambda each: each.t)
    return trace


def _observations(person: int, timed: list[tuple[Event, Span]]) -> Iterator[PersonObservation]:
    """Yields a person at the place where they came into view, and the distance of their last `proximity` event."""
    distances = [(span.start, event.distance_m) for event, span in timed if isinstance(event, Proximity)]
    for event, span in timed:
        if isinstance(event, Presence):
            for t in _moments(span):
                metres = next((each for since, each in reversed(distances) if since <= t), None)
                yield PersonObservation(t, person, Box(*event.box), metres, True, False, None)


def _evidence(labels: tuple[str, ...], timed: list[tuple[Event, Span]]) -> Iterator[Evidence]:
    """Yields the scores of each `emotion` event as evidence, for as long as it held."""
    for event, span in timed:
        if isinstance(event, Emotion) and event.label and event.scores.keys() == set(labels):
            logits = tuple(math.log(max(event.scores[label], LEAST_SCORE)) for label in labels)
            moments, modality = _moments(span), "voice" if event.person is None else "pixels"
            weight = max(span.end - span.start, STEP_S) / len(moments)
            yield from (Evidence(t, event.person, modality, logits, 0.0, weight) for t in moments)


def _moments(span: Span) -> list[float]:
    """Returns evenly spaced times within a span."""
    count = math.ceil(min((span.end - span.start) / STEP_S, MOST_STEPS)) or 1
    return [span.start + (span.end - span.start) * (index + 0.5) / count for index in range(count)]
