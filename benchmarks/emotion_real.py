"""The shipped model on pictures and video, through the public interface. benchmarks/emotion.py runs these."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import readroom
from readroom.behavior.face_motion import SHAPE_SIZE, outline
from readroom.core.items import Frame
from readroom.datasets.layouts import find_clips
from readroom.sources.media_file import MediaFile
from readroom.training.point_series import Bridge, paired_takes
from readroom.training.scores import score
from shared_data import CLIPS, DATA, Runner, publish, table

SPELLINGS = {"fear": "fearful", "disgust": "disgusted", "surprise": "surprised"}


def scored(room: readroom.Room, clips: Sequence[tuple[Path, str]]) -> list[str | int]:
    answers = [room.replay(path).emotion() for path, _ in clips]
    labels = list(next(each for each in answers if each))
    logits = [np.log(np.array(list(each.values())) + 1e-9) if each else None for each in answers]
    figures = score(logits, [labels.index(SPELLINGS.get(label, label)) for _, label in clips])
    return [
        len(clips),
        f"{figures['accuracy']:.1%}",
        f"{figures['answered']:.1%}",
        f"{figures['calibration_error']:.3f}",
    ]


def real() -> None:
    cremad = find_clips(CLIPS / "cremad")[0]
    sets = {
        "CREMA-D, picture and sound": [(each.path, each.label) for each in cremad if each.path.suffix == ".flv"],
        "CREMA-D, sound": [(each.path, each.label) for each in cremad if each.path.suffix == ".mp3"],
        "MEAD, picture": [(p, p.name.split("_")[2]) for p in sorted(CLIPS.glob("mead/*")) if "contempt" not in p.name],
    }
    with readroom.Room(cues=["emotion"]) as room:
        rows = [[name, *scored(room, clips)] for name, clips in sets.items()]
    publish("model-card.md", "real", table(["Data", "Clips", "Accuracy", "Answered", "Calibration error"], rows))


def emotional_share(runner: Runner, paths: Sequence[Path]) -> float:
    """Of the frames with someone in them, those in which a label other than neutral holds."""
    people = [people[0] for path in paths for _, people in runner.frames(MediaFile(path)) if people]
    return float(np.mean([bool(each.emotion and each.emotion.label not in (None, "neutral")) for each in people]))


def delay_s(runner: Runner, before: Path, after: Path, label: str) -> float | None:
    """From the cut between two takes of one actor, to the event with the second's label."""
    first, second = ([each.bgr for each in MediaFile(path) if isinstance(each, Frame)] for path in (before, after))
    pictures = (
        Frame.of(bgr, index / 25) for index, bgr in enumerate(itertools.chain(first, second)) if bgr is not None
    )
    times = [
        event.t for event in runner.events(pictures) if isinstance(event, readroom.Emotion) and event.label == label
    ]
    return next((t - len(first) / 25 for t in times if t > len(first) / 25), None)


def stream() -> None:
    runner, neutral = Runner(), next(CLIPS.glob("mead/*neutral*"))
    grid, webcam = (emotional_share(runner, sorted(CLIPS.glob(each))) for each in ("grid/*.mpg", "webcam_reading.mp4"))
    takes = {
        SPELLINGS.get(word, word): path for path in sorted(CLIPS.glob("mead/*")) if (word := path.name.split("_")[2])
    }
    delays = {
        label: delay_s(runner, neutral, path, label)
        for label, path in takes.items()
        if label not in ("neutral", "contempt")
    }
    told = ", ".join(f"{label} {'never' if delay is None else f'{delay:.2f} s'}" for label, delay in delays.items())
    text = f"- While people only talk, a label other than neutral holds in {grid:.1%} of the frames of GRID, "
    text += f"and {webcam:.1%} of the webcam clip.\n"
    text += f"- After a cut from MEAD's neutral take to another, the event comes in: {told}."
    publish("model-card.md", "stream", text)


def bridge() -> None:
    takes = paired_takes(DATA / "faces/ravdess_landmarks.npz", CLIPS / "ravdess")
    ours = np.concatenate([mesh for _, mesh in takes])[:, :SHAPE_SIZE]
    plain = np.concatenate([outline(dlib) for dlib, _ in takes])
    mapped = np.concatenate([Bridge.fit(takes[:i] + takes[i + 1 :]).apply(takes[i][0]) for i in range(len(takes))])
    before, after = (np.sqrt(np.mean((each[:, :SHAPE_SIZE] - ours) ** 2)) for each in (plain, mapped))
    text = f"Over {len(takes)} takes, each left out of the fit, the RMS gap falls from {before:.1%} to {after:.1%} "
    publish("model-card.md", "bridge", text + "of the distance between the outer eye corners.")


SECTIONS = {"real": real, "stream": stream, "bridge": bridge}
