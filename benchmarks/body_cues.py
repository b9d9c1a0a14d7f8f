"""Scores the body's cues on Kinect skeletons, projected to a camera with noise and pushed as landmarks."""

import sys
from collections.abc import Iterator

import numpy as np

from readroom import Landmarks
from readroom.core.items import Frame
from readroom.training.point_series import Series, read_series
from readroom.vision.camera import CameraModel
from testbed.shared_data import DATA, Runner, Tally

CAMERA = CameraModel(1280, 720, 70)
DISTANCE_MM = 2800
NOISE_MM = 10
DEPTH_NOISE_MM = 40
LEAD_IN_S = 0.5  # a body counts as present after this long, so its first pose is held for as long
JOINTS = [11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]  # MediaPipe's indices of the skeleton's joints below the head
# Thresholds were set on these people, and the published figures are from the others.
DEVELOPMENT = {"1", "3", "5", "adults-565", "adults-734", "adults-888", "adults-970"}
DEVELOPMENT |= {"children-106", "children-290", "children-474"}
POSITIVE = {
    "wave": {"wave", "Wave-your-hand", "Wave-your-other-hand"},
    "hand_raised": {"Raise-your-hand", "Raise-your-other-hand"},
    "clap": {"clap"},
    "arms_crossed": {"arms_crossed"},
    "point": {"Point-at-the-camera"},
    "lean_in": {"Bow", "Touch-your-toes"},
}
WITHOUT_LETTERS = "hand_raised, without letters"


def frames_of(series: Series, fps: float, random: np.random.Generator) -> Iterator[Frame]:
    """Yields a skeleton's movement as the noisy landmarks that a camera before it would give."""
    points = series.points - series.points[0, 1:3].mean(axis=0)
    for t in np.arange(0, len(points) / series.fps + LEAD_IN_S, 1 / fps):
        now = points[min(max(0, round((t - LEAD_IN_S) * series.fps)), len(points) - 1)]
        now = now + random.normal(size=now.shape) * (NOISE_MM, NOISE_MM, DEPTH_NOISE_MM)
        pixels = np.column_stack([-now[:, :2] / (DISTANCE_MM + now[:, 2:]), now[:, 2] / DISTANCE_MM]) * CAMERA.focal_px
        pixels[:, :2] += CAMERA.width / 2, CAMERA.height / 3
        body = np.zeros((33, 4))
        body[:11, :3], body[JOINTS, :3] = pixels[0], pixels[1:]
        body[[0, *JOINTS], 3] = 1
        yield Frame(float(t), CAMERA.width, CAMERA.height, landmarks=(Landmarks(body=body),))


def measure(fps: float = 15, development: bool = False) -> dict[str, Tally]:
    """Returns each cue's tally of clips in which it starts. Any other action counts against it, even a like one."""
    runner, random = Runner(cues=list(POSITIVE)), np.random.default_rng(0)
    tallies = {cue: Tally() for cue in (*POSITIVE, WITHOUT_LETTERS)}
    for name in ("utd_mhad", "kinder_gator"):
        for series in read_series(DATA / "bodies" / f"{name}.npz"):
            if (series.subject in DEVELOPMENT) == development:
                found = {event.type for event in runner.events(frames_of(series, fps, random))}
                for cue, labels in POSITIVE.items():
                    tallies[cue].add(series.label in labels, cue in found, len(series.points) / series.fps)
                if not series.label.startswith("Make-the-letter"):  # most letters are made with a hand held up
                    truth = series.label in POSITIVE["hand_raised"]
                    tallies[WITHOUT_LETTERS].add(truth, "hand_raised" in found, len(series.points) / series.fps)
    return tallies


if __name__ == "__main__":
    for cue, tally in measure(development="--development" in sys.argv).items():
        print(cue, tally, f"F1 {tally.f1:.2f}")
