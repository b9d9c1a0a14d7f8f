"""Makes examples from corpora that hold points and no pictures: dlib's 68 face points, or 13 body joints."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from readroom.behavior import body_motion, face_motion
from readroom.behavior.observer import EVERY_S, Modality
from readroom.core.errors import InputError
from readroom.core.items import Frame
from readroom.core.numeric import Floats
from readroom.core.options import Options
from readroom.core.state import Body
from readroom.drivers.replay import replay_pieces
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.sources.media_file import MediaFile
from readroom.training.examples import Example, Views

RIDGE = 0.02  # pulls the map toward "the same point", where one actor's takes say nothing


class Series(NamedTuple):
    """Holds the points of one take, as frames x points x coordinates."""

    name: str
    label: str
    subject: str
    fps: float
    points: Floats


def read_series(path: Path) -> list[Series]:
    """Reads the takes in an .npz file, which stores each frame as its step from the one before."""
    try:
        with np.load(path) as stored:
            points = np.split(stored["steps"].cumsum(axis=0).astype(np.float32), stored["offsets"][1:-1])
            columns = (stored[key].tolist() for key in ("name", "label", "subject", "fps"))
            return [Series(*row) for row in zip(*columns, points)]
    except Exception as error:  # NumPy lets through whatever zipfile, zlib or Python's tokenizer raise
        raise InputError(f"{path}: not a file of point series ({error})") from None


def examples(path: Path, corpus: str, paired_clips: Path | None) -> list[Example]:
    """Returns an example for each take. dlib's points are first mapped to ours, as learned from `paired_clips`."""
    everything = read_series(path)
    if everything[0].points.shape[1] == 68:
        if paired_clips is None:
            raise InputError(f"{path}: dlib's points need `paired_clips` in the recipe")
        bridge = DlibToMesh.fit(paired_takes(path, paired_clips))
        views = [_face_views(bridge.apply(each.points), each.fps) for each in everything]
    else:
        views = [_body_views(each) for each in everything]
    return [Example(each.name, each.label, each.subject, corpus, found) for each, found in zip(everything, views)]


@dataclass(frozen=True)
class DlibToMesh:
    """Maps dlib's points linearly to what our mesh would have given for the same frame."""

    dlib_mean: Floats
    mesh_mean: Floats
    matrix: Floats

    @classmethod
    def fit(cls, takes: list[tuple[Floats, Floats]]) -> "DlibToMesh":
        x = np.concatenate([_dlib_series(dlib) for dlib, _ in takes])
        y = np.concatenate([mesh for _, mesh in takes])
        dx, dy = x - x.mean(axis=0), y - y.mean(axis=0)
        same = np.eye(x.shape[1], y.shape[1])
        same[face_motion.SHAPE_SIZE :] = 0
        gram = dx.T @ dx
        change = np.linalg.solve(gram + RIDGE * np.trace(gram) * np.eye(len(gram)), dx.T @ (dy - dx @ same))
        return cls(x.mean(axis=0), y.mean(axis=0), same + change)

    def apply(self, points: Floats) -> Floats:
        return (_dlib_series(points) - self.dlib_mean) @ self.matrix + self.mesh_mean


def _dlib_series(points: Floats) -> Floats:
    """Returns, for each frame, the face's outline and three measures of the head's turn."""
    z = points[..., 0] + 1j * points[..., 1]
    across = z[:, 45] - z[:, 36]
    nose = (z[:, 30] - (z[:, 1] + z[:, 15]) / 2) / across
    return np.column_stack([face_motion.outline(points), nose.real, nose.imag, np.angle(across)])


@cache
def paired_takes(path: Path, clips: Path) -> list[tuple[Floats, Floats]]:
    """Returns dlib's points and our own series for the same frames, for each video whose take is in the file."""
    dlib = {each.name[2:]: each.points for each in read_series(path)}
    plan = Plan.of(Options(cues=[], precision="fp32", device="cpu"))
    models, takes = Models(plan), {}
    for clip in sorted(clips.glob("*.mp4")):
        run = replay_pieces(plan, (piece for piece in MediaFile(clip) if isinstance(piece, Frame)), models)
        seen = {}
        for index, people in enumerate(step.people for step in run if isinstance(step.item, Frame)):
            if people and (face := people[0].face):
                seen[index] = face.shape[face_motion.MESH_OF_68, :2], face.mesh_pose
        points = dlib.get(clip.stem[2:], np.zeros(0))
        if frames := [index for index in seen if index < len(points)]:
            shapes, heads = map(np.array, zip(*(seen[index] for index in frames)))
            takes[clip.stem[2:]] = points[frames], face_motion.series_of(shapes, heads)
    if not takes:
        raise InputError(f"{clips}: no video here is a take of {path.name}")
    return list(takes.values())


def _face_views(series: Floats, fps: float) -> dict[Modality, Views]:
    """Returns the features of the windows that the live engine would take from a face's series."""
    times, found = np.arange(len(series)) / fps, []
    for end in np.arange(2 * EVERY_S["points"], times[-1], EVERY_S["points"]):
        window = (times <= end) & (times >= end - face_motion.WINDOW_S)
        summary = face_motion.summarize(face_motion.resampled(times[window], series[window], face_motion.RATE_HZ))
        found.append((face_motion.MotionBaseline().features(summary), np.ptp(times[window])))
    return _views("points", found)


def _body_views(series: Series) -> dict[Modality, Views]:
    motion, found, looked_t = body_motion.BodyMotion(), [], 0.0
    for index, joints in enumerate(series.points):
        t, points = index / series.fps, np.zeros((33, 3))
        points[body_motion.JOINTS] = -joints[:7]  # as a picture shows them: y down, their left on the right
        motion.add(Body(points, np.ones(33), 1.0, t))
        if t - looked_t >= EVERY_S["body"] and (features := motion.features(t)):
            found.append(features)
            looked_t = t
    return _views("body", found)


def _views(modality: Modality, found: list[tuple[Floats, float]]) -> dict[Modality, Views]:
    if not found:
        return {}
    features, spans = map(np.array, zip(*found))
    return {modality: Views(features, spans**3)}
