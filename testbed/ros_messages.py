"""Makes the messages that a robot's camera and microphone drivers send."""

import subprocess

import cv2
import numpy as np

from readroom.sources.ros.definitions import typestore


def make(kind, /, **fields):
    """Returns a message of a type such as "std_msgs/Bool"."""
    return typestore().types[kind.replace("/", "/msg/")](**fields)


def header(t):
    """Returns a header that is stamped `t` seconds."""
    sec, nanosec = divmod(round(t * 1e9), 10**9)
    return make("std_msgs/Header", stamp=make("builtin_interfaces/Time", sec=sec, nanosec=nanosec), frame_id="eye")


def image(pixels, t=0, encoding="bgr8", padding=0):
    """Returns an `Image` whose rows each end in `padding` spare bytes."""
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=7)
    layout = {"height": len(rows), "width": pixels.shape[1], "step": rows.shape[1], "encoding": encoding}
    is_big = int(pixels.dtype.byteorder == ">")
    return make("sensor_msgs/Image", header=header(t), is_bigendian=is_big, data=rows.ravel(), **layout)


def compressed(bgr, t=0, suffix=".jpg", form="rgb8; jpeg compressed bgr8"):
    """Returns a `CompressedImage`."""
    return make("sensor_msgs/CompressedImage", header=header(t), format=form, data=cv2.imencode(suffix, bgr)[1].ravel())


def audio(data, t=None):
    """Returns an `AudioData` or, given a time, an `AudioDataStamped`."""
    block = make("audio_common_msgs/AudioData", data=np.frombuffer(data, np.uint8))
    return block if t is None else make("audio_common_msgs/AudioDataStamped", header=header(t), audio=block)


def info(rate, form="S16LE", coding="wave"):
    """Returns the `AudioInfo` of mono sound."""
    fields = {"channels": 1, "sample_rate": rate, "sample_format": form, "bitrate": 0, "coding_format": coding}
    return make("audio_common_msgs/AudioInfo", **fields)


def captured_mp3(rate, kbit_s=192, wave="sine"):
    """Returns two seconds at 440 Hz, from the encoder that audio_capture uses."""
    source = f"audiotestsrc wave={wave} volume=0.5 samplesperbuffer={rate // 10} num-buffers=20"
    pipeline = f"{source} ! audio/x-raw,rate={rate},channels=1 ! lamemp3enc target=1 bitrate={kbit_s} ! fdsink"
    return subprocess.check_output(["gst-launch-1.0", "-q", *pipeline.split()])


def pitch_hz(samples, rate):
    """Returns the strongest frequency in the last second."""
    return np.abs(np.fft.rfft(samples[-rate:])).argmax()
