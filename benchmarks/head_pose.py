"""Measures the head's yaw up to full profile, and what a wide lens does to a face at the picture's side."""

import itertools

import numpy as np

from readroom import Person
from readroom.core.items import Frame
from readroom.core.numeric import Image
from readroom.sources.media_file import MediaFile
from testbed import face_cues
from testbed.lenses import TurnedCamera, ideal
from testbed.shared_data import DATA, Runner, is_held_out, labelled, publish, table

TURNS_DEG = [(0, 15), (30, 45), (60, 90)]
SIDE_BEARING_DEG = 45
LENSES = {"120° pinhole": (120, "pinhole"), "150° fisheye": (150, "fisheye")}


def yaw() -> str:
    """Returns the table of yaw's mean error, by how far the head is turned."""
    poses, rows = face_cues.head_poses(), []
    for least, most in TURNS_DEG:
        turned = [(truth, found) for truth, found in poses if least <= abs(truth) <= most]
        errors = [abs(found - truth) for truth, found in turned if found is not None]
        rows.append([f"{least}° to {most}°", f"{len(errors)} of {len(turned)}", f"{np.mean(errors):.1f}°"])
    return table(["Turned by", "Faces found", "Yaw's error"], rows)


def held_out_pictures() -> list[Image]:
    """Returns the tenth frame of each talking clip of the held-out people."""
    folder, pictures = DATA / "video/talking", []
    for row in labelled(folder):
        if is_held_out(row["subject"]):
            frames = (each.bgr for each in MediaFile(folder / row["path"]) if isinstance(each, Frame))
            pictures += [bgr for bgr in itertools.islice(frames, 9, 10) if bgr is not None]
    return pictures


def measured(runner: Runner, bgr: Image) -> tuple[float, float, float] | None:
    """Returns the distance, the head's yaw and the gaze's yaw of the first person whose eyes are seen."""
    people: tuple[Person, ...] = runner.frames(Frame.of(bgr, n / 10) for n in range(4))[-1][1]
    for person in people:
        if person.distance_m and person.head and person.face and person.face.gaze:
            return person.distance_m, person.head.yaw, person.face.gaze.yaw
    return None


def lenses() -> str:
    """Returns the table of how much a face's measurements change when only the camera turns."""
    pictures, rows = held_out_pictures(), []
    for title, (fov_deg, lens) in LENSES.items():
        runner = Runner(cues=["eye_contact"], fov_deg=fov_deg, lens=lens)
        cameras = [TurnedCamera(ideal(fov_deg, lens == "fisheye"), bearing) for bearing in (0, SIDE_BEARING_DEG)]
        pairs = [[measured(runner, camera.show(bgr)) for camera in cameras] for bgr in pictures]
        middle, side = np.array([pair for pair in pairs if all(pair)]).transpose(1, 0, 2)
        _, head_deg, gaze_deg = np.abs(side - middle).mean(axis=0)
        distance = np.abs(side[:, 0] / middle[:, 0] - 1).mean()
        rows.append([title, len(side), f"{distance:.1%}", f"{head_deg:.1f}°", f"{gaze_deg:.1f}°"])
    return table(["Lens", "Faces", "Distance", "Head's yaw", "Gaze's yaw"], rows)


if __name__ == "__main__":
    publish("head-yaw", yaw())
    publish("lenses", lenses())
