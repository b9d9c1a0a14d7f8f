"""Wide, fisheye and calibrated lenses give the same people at the picture's side as in its middle."""

import json
import math
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import readroom
from readroom import Calibration, InputError, Landmarks
from readroom.core.items import Frame
from readroom.core.options import Options
from readroom.sources.media_file import MediaFile
from readroom.vision.camera import CameraModel
from testbed.lenses import HEIGHT, WIDTH, TurnedCamera, ideal, project, turn
from testbed.scenes import act, begun, cli, face, portrait
from testbed.shared_data import DATA, Runner

MATRIX = [[610.5, 0, 655.2], [0, 604.1, 341.7], [0, 0, 1]]
BARREL = Calibration(MATRIX, [-0.28, 0.07, 0.002, -0.001, -0.007], WIDTH, HEIGHT)
RATIONAL = Calibration(MATRIX, [0.6, 0.05, 0.001, 0.002, 0.001, 0.95, 0.2, 0.01, 0.002, 0, -0.001, 0], WIDTH, HEIGHT)
FISHEYE = Calibration(MATRIX, [-0.04, 0.01, -0.005, 0.0005], WIDTH, HEIGHT, "fisheye")
RAYS = np.array([turn(right, down)[:, 2] for right in (-48, -20, 0, 35) for down in (-20, 0, 25)])
ROS_FILE = """image_width: 1280
image_height: 720
camera_name: lobby
camera_matrix:
  rows: 3
  cols: 3
  data: [610.5, 0., 655.2,
         0., 604.1, 341.7, 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.28, 0.07, 2e-3, -1e-3, -0.007]
"""


@pytest.mark.parametrize("lens", [BARREL, RATIONAL, FISHEYE], ids=["barrel", "rational", "fisheye"])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("width, height", [(1280, 720), (640, 360), (640, 480)], ids=["same", "half", "cropped"])
def test_rays_undo_opencvs_projection(lens, rotate, width, height):
    cos, sin = round(math.cos(math.radians(rotate))), round(math.sin(math.radians(rotate)))
    clockwise = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    size = np.abs((width, height) @ clockwise[:2, :2])
    pixels = (project(lens, RAYS) - (WIDTH / 2, HEIGHT / 2)) * height / HEIGHT @ clockwise[:2, :2] + size / 2
    camera = CameraModel.of(Options(calibration=lens, rotate=rotate), *size.tolist())
    assert np.array([camera.ray(*each) for each in pixels]) == pytest.approx(RAYS @ clockwise, abs=1e-3)


def test_a_polynomial_that_folds_back_still_gives_ordered_bearings():
    camera = CameraModel.of(Options(calibration=replace(BARREL, coefficients=[-0.5, 0, 0, 0])), WIDTH, HEIGHT)
    angles = [math.atan2(*camera.ray(x, 340)[::2]) for x in range(0, WIDTH, 20)]
    assert (np.diff(angles) > 0).all()


def test_a_fisheye_may_see_behind_itself():
    right, _, ahead = CameraModel.of(Options(lens="fisheye", fov_deg=200), WIDTH, HEIGHT).ray(WIDTH, HEIGHT / 2)
    assert math.degrees(math.atan2(right, ahead)) == pytest.approx(100)


def projected_face(lens, bearing_deg, down_deg, distance_m=1.0):
    """Returns the landmarks of a face that looks straight into the camera from that direction."""
    ahead = face(x=0, y=0, eyes_px=0.091) + np.array([0, 0, distance_m])
    pixels = project(lens, ahead @ turn(bearing_deg, down_deg).T)
    straight_area, area = (cv2.contourArea(cv2.convexHull(each[:, :2].astype(np.float32))) for each in (ahead, pixels))
    return Landmarks(face=np.column_stack([pixels, (ahead[:, 2] - distance_m) * math.sqrt(area / straight_area)]))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("bearing_deg, down_deg", [(0, 0), (-47, 0), (40, -15)])
@pytest.mark.parametrize(
    "lens, options",
    [
        (ideal(120), {"fov_deg": 120}),
        (ideal(150, is_fisheye=True), {"fov_deg": 150, "lens": "fisheye"}),
        (BARREL, {"calibration": BARREL}),
        (FISHEYE, {"calibration": replace(FISHEYE, lens="pinhole"), "lens": "fisheye"}),
    ],
    ids=["wide", "fisheye", "calibrated", "calibrated fisheye"],
)
def test_a_hosts_landmarks_are_placed_and_turned_rightly(lens, options, bearing_deg, down_deg, mirrored):
    frame = Frame(0, WIDTH, HEIGHT, landmarks=(projected_face(lens, bearing_deg, down_deg),), still=True)
    ((_, (person,)),) = Runner(cues=[], mirrored=mirrored, **options).frames([frame])
    assert person.distance_m == pytest.approx(1, abs=0.04) and person.bearing_deg == pytest.approx(bearing_deg, abs=1)
    assert person.head == pytest.approx((0, 0, 0), abs=2.5)


def test_the_networks_read_the_side_of_a_wide_picture_as_its_middle():
    def seen(bearing_deg):
        picture = TurnedCamera(ideal(120), bearing_deg).show(portrait())
        return Runner(cues=["eye_contact"], fov_deg=120).frames(Frame.of(picture, n / 10) for n in range(10))[-1][1][0]

    middle, side = seen(0), seen(45)
    assert side.distance_m == pytest.approx(middle.distance_m, rel=0.05)
    assert side.head == pytest.approx(middle.head, abs=3)
    assert side.face.eye_aspect == pytest.approx(middle.face.eye_aspect, abs=0.04)


def watched(name, **options):
    """Returns the median distance and bearing in one of the failing clips, and the share of it with eye contact."""
    frames = Runner(cues=["eye_contact"], **options).frames(MediaFile(DATA / "faults" / name))
    rows = [(each[0].distance_m, each[0].bearing_deg, "eye_contact" in each[0].active) for _, each in frames if each]
    return *np.median(rows, axis=0)[:2], np.mean(rows, axis=0)[2]


@pytest.mark.needs("data")
def test_a_real_face_keeps_its_distance_and_eye_contact_at_the_side():
    (middle_m, _, _), (side_m, _, contact) = (watched(f"wide_{name}.mp4", fov_deg=120) for name in ("middle", "side"))
    assert side_m == pytest.approx(middle_m, rel=0.05) and contact > 0.7


@pytest.mark.needs("data")
@pytest.mark.parametrize("name, expected_deg", [("fisheye_middle.mp4", 3), ("fisheye_side.mp4", -47)])
def test_a_real_face_through_a_fisheye(name, expected_deg):
    distance_m, bearing_deg, _ = watched(name, lens="fisheye", fov_deg=150)
    assert distance_m == pytest.approx(0.42, abs=0.03) and bearing_deg == pytest.approx(expected_deg, abs=2)


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_opencvs_files_are_read(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"camera{suffix}"), cv2.FILE_STORAGE_WRITE)
    fields = {"image_width": WIDTH, "image_height": HEIGHT, "fisheye_model": 1, "camera_matrix": np.array(MATRIX)}
    for name, value in (fields | {"distortion_coefficients": np.array([FISHEYE.coefficients]).T}).items():
        storage.write(name, value)
    storage.release()
    assert Options(calibration=tmp_path / f"camera{suffix}").calibration == FISHEYE


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_ross_file_is_read_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "ost.yaml").write_text(ROS_FILE, encoding, newline=newline)
    assert Options(calibration=tmp_path / "ost.yaml").calibration == BARREL


def test_a_camera_info_is_read_as_a_message_a_mapping_or_an_echo(tmp_path):
    fields = {"width": WIDTH, "height": HEIGHT, "distortion_model": "equidistant"}
    ros2 = fields | {"k": list(FISHEYE.matrix), "d": list(FISHEYE.coefficients)}
    ros1 = fields | {"K": FISHEYE.matrix, "D": FISHEYE.coefficients}
    echo = "".join(f"{name}: {value}\n" for name, value in ros2.items()) + "---\n"
    (tmp_path / "echo.txt").write_text(2 * echo)
    for source in (SimpleNamespace(**ros2), SimpleNamespace(**ros1), ros2, tmp_path / "echo.txt"):
        assert Options(calibration=source).calibration == FISHEYE


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "not a calibration"),
        ("{[", "not a calibration"),
        ("a: &a [1, 1]\nk: [*a, *a]", "not a calibration"),
        ("#" * 2_000_000, "over 1 MB"),
        (ROS_FILE.replace("image_width", "across"), "has no width"),
        (ROS_FILE.replace("1280", "640"), "outside its picture of 640 x 720"),
        (ROS_FILE.replace("610.5", "nan"), "finite"),
        (ROS_FILE.replace("610.5", "wide"), "matrix must be numbers"),
        (ROS_FILE.replace("610.5", "0"), r"\[\[fx, 0, cx\]"),
        (ROS_FILE.replace("plumb_bob", "equidistant"), "fisheye calibration has 4 coefficients, not 5"),
        (ROS_FILE.replace("plumb_bob", "omni"), "'omni' is none of"),
        (json.dumps({"k": [0] * 9, "d": [], "width": 640, "height": 480}), "never calibrated"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=f"bad.yaml: .*{cause}"):
        readroom.Room(calibration=tmp_path / "bad.yaml")


def test_a_settings_file_names_a_calibration_or_holds_it(tmp_path):
    (tmp_path / "ost.yaml").write_text(ROS_FILE)
    table = f"[calibration]\nmatrix = {MATRIX}\ncoefficients = {list(BARREL.coefficients)}\nwidth = 1280\nheight = 720"
    for text in ('calibration = "ost.yaml"', table):
        (tmp_path / "room.toml").write_text(text)
        assert Options(**readroom.load_options(tmp_path / "room.toml")).calibration == BARREL


def test_a_recording_keeps_the_numbers_and_a_flag_replaces_them(tmp_path):
    file, recording, seen = tmp_path / "ost.yaml", tmp_path / "run.readroom", projected_face(BARREL, -45, 0, 0.8)
    file.write_text(ROS_FILE)
    options = {"cues": ["proximity"], "calibration": file}
    live = act(lambda t: seen, 1, before=lambda room: room.record(recording, lossless=True), **options)
    file.write_text(ROS_FILE.replace("610.5", "1221").replace("604.1", "1208"))
    assert begun(live, "proximity")[0].distance_m == pytest.approx(0.8, abs=0.03)
    assert readroom.replay(recording).events == live
    lines = cli("replay", recording, "--json", "--calibration", file).stdout.splitlines()
    assert [each["zone"] for each in map(json.loads, lines) if each["type"] == "proximity"] == ["social"]
