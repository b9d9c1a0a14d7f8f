"""Checks that the camera and the microphone deliver, and that there is enough light and sound."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from readroom.core.errors import DeviceError
from readroom.core.items import Frame, Sound
from readroom.core.numeric import Floats, Image
from readroom.diagnostics.doctor import Diagnosis
from readroom.diagnostics.doctor.orientation import check_orientation
from readroom.sources.camera import safe_name
from readroom.sources.devices import Devices
from readroom.vision.image_quality import is_dark

POLL_S = 0.005
MIN_FPS = 10.0  # the lowest rate at which the cues are tested
# Grey levels, of 255.
BLACK_LEVEL = 12
DIM_LEVEL = 45
WHITE_LEVEL = 250
MAX_WHITE_SHARE = 0.4
BLOCK_S = 0.05  # over which loudness is measured
MUTE_DBFS = -90.0
FAINT_DBFS = -65.0
NOISY_DBFS = -30.0
CLIPPED_AMPLITUDE = 0.99
MAX_CLIPPED_SHARE = 0.001
SYSTEM_CAMERAS = Path("/sys/class/video4linux")


def check_camera(
    camera: int | str | None, seconds: float, resolution: tuple[int, int], rotate: int = 0
) -> Iterator[Diagnosis]:
    """Watches the camera for a moment, and yields findings on its frame rate, the light and its rotation."""
    if camera is None:
        yield Diagnosis("camera", "ok", "none, as asked")
        return
    name, times, last, earlier = safe_name(camera), [], None, None
    try:
        for frame in _sampled(Devices(camera, None, resolution=resolution), seconds):
            if isinstance(frame, Frame) and frame.bgr is not None:
                times.append(frame.t)
                last = frame.bgr.copy()  # the last, because exposure takes a moment to settle
                earlier = last if frame.t - times[0] <= seconds / 2 else earlier
    except DeviceError as error:
        yield _not_opened("camera", error, _cameras() if isinstance(camera, int) or "/dev/" in name else "")
        return
    if last is None or len(times) < 2:
        fix = "Check its cable and its power, or the network, and that no other program is using it."
        yield Diagnosis("camera", "problem", f"{name} opens, but gave {len(times)} pictures in {seconds:g} s", fix)
        return
    height, width = last.shape[:2]
    fps = (len(times) - 1) / max(times[-1] - times[0], 1e-3)
    detail, values = f"{name}: {width}x{height} at {fps:.0f} fps", {"width": width, "height": height, "fps": fps}
    if fps < MIN_FPS:
        fix = "Nods and blinks will be missed. Add light, since cameras slow down in the dark, or lower --resolution."
        yield Diagnosis("camera", "warning", detail, fix, values)
    else:
        yield Diagnosis("camera", "ok", detail, None, values)
    yield judge_light(last)
    yield from check_orientation([last] if earlier is None else [last, earlier], rotate)


def judge_light(bgr: Image) -> Diagnosis:
    """Returns whether a picture is too dark or too bright to read faces in."""
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    mean, white = float(grey.mean()), float((grey >= WHITE_LEVEL).mean())
    level, values = f"brightness {mean:.0f} of 255", {"brightness": mean, "white_share": white}
    if is_dark(bgr):
        level += ", too dark to read faces"
    if mean < BLACK_LEVEL:
        return Diagnosis("light", "problem", f"black: {level}", "Open the lens cover, or turn on a light.", values)
    if mean < DIM_LEVEL or is_dark(bgr):
        return Diagnosis("light", "warning", f"dim: {level}", "Add light from the camera's side.", values)
    if white > MAX_WHITE_SHARE:
        fix = "Turn the camera away from windows and lamps, or lower its exposure."
        return Diagnosis("light", "warning", f"glare: {white:.0%} of the picture is white", fix, values)
    return Diagnosis("light", "ok", level, None, values)


def check_microphone(microphone: int | str | None, seconds: float) -> Iterator[Diagnosis]:
    """Listens for a moment, and yields findings on the microphone and on its sound."""
    if microphone is None:
        yield Diagnosis("microphone", "ok", "none, as asked")
        return
    try:
        sounds = [each for each in _sampled(Devices(None, microphone), seconds) if isinstance(each, Sound)]
    except DeviceError as error:
        yield _not_opened("microphone", error, "")
        return
    heard_s = sum(len(sound.samples) / sound.rate for sound in sounds)
    if heard_s < max(BLOCK_S, seconds / 4):
        detail = f"{microphone} opens, but gave {heard_s:.1f} s of sound in {seconds:g} s"
        yield Diagnosis("microphone", "problem", detail, "Check its cable, and that the sound server is running.")
        return
    yield Diagnosis("microphone", "ok", f"{microphone}: {sounds[0].rate} Hz", None, {"rate_hz": sounds[0].rate})
    yield judge_sound(np.concatenate([sound.samples for sound in sounds]), sounds[0].rate)


def judge_sound(samples: Floats, rate: int) -> Diagnosis:
    """Returns whether sound is silent, clipped, faint or noisy."""
    size = round(BLOCK_S * rate)
    blocks = samples[: len(samples) // size * size].reshape(-1, size)
    levels = 20 * np.log10(np.maximum(blocks.std(axis=1), 1e-6))  # without the offset that a dead input may have
    floor, loudest = float(np.percentile(levels, 10)), float(levels.max())
    clipped = float((np.abs(samples) >= CLIPPED_AMPLITUDE).mean())
    level = f"{floor:.0f} dB at its quietest and {loudest:.0f} dB at its loudest"
    values = {"floor_db": floor, "loudest_db": loudest, "clipped_share": clipped}
    if loudest < MUTE_DBFS:
        fix = "Unmute it (`alsamixer`, F4), or choose another with --microphone. If it has a noise gate, speak."
        return Diagnosis("sound", "problem", "nothing but silence", fix, values)
    if clipped > MAX_CLIPPED_SHARE:
        return Diagnosis("sound", "warning", f"{clipped:.1%} of it is clipped", "Lower the input's gain.", values)
    if loudest < FAINT_DBFS:
        fix = "Run this again while you speak. If it stays faint, raise the input's gain."
        return Diagnosis("sound", "warning", f"faint: {level}", fix, values)
    if floor > NOISY_DBFS:
        fix = "Move the microphone away from fans, motors and loudspeakers, or lower its gain."
        return Diagnosis("sound", "warning", f"noisy: {level}", fix, values)
    return Diagnosis("sound", "ok", level, None, values)


def _sampled(devices: Devices, seconds: float) -> Iterator[object]:
    """Yields what the devices deliver in that time, and closes them."""
    with closing(devices):
        end = time.monotonic() + seconds
        while time.monotonic() < end and not devices.have_ended:
            time.sleep(POLL_S)
            yield from devices.take()


def _not_opened(name: str, error: DeviceError, more: str) -> Diagnosis:
    """Returns a finding whose detail is the error's first sentence, and whose fix is the rest."""
    cause, end, fix = str(error).partition("). ")
    return Diagnosis(name, "problem", cause + end[:1], f"{fix or 'Check its name.'} {more}".strip())


def _cameras() -> str:
    """Returns a sentence that lists Linux's cameras, or nothing on another system."""
    if not SYSTEM_CAMERAS.parent.is_dir():
        return ""
    names = sorted(SYSTEM_CAMERAS.glob("video*/name"))
    found = [f"/dev/{name.parent.name} ({name.read_text(errors='replace').strip()})" for name in names]
    return f"The system lists {', '.join(found) or 'no camera'}."
