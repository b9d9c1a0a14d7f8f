"""The talking robot, with its loudspeaker looped into its microphone by a real sound server."""

import subprocess
import sys
import wave
from contextlib import closing

import numpy as np
import pytest

from readroom.training.extract import read_sound
from testbed.real_devices import SoundServer
from testbed.scenes import SAMPLE
from testbed.shared_data import ROOT

pytestmark = pytest.mark.needs("pywebrtc_audio", "pulseaudio", "espeak-ng")

# The demo as it is, but for a lighter voice, and for being held up twice while it speaks, as on a busy machine.
PROGRAM = """
import sys, time
from demos import talking_robot as demo
from readroom.language import worker
from testbed.single_words import espeak

reply = 0.4 * espeak("I heard you, and I could go on about that for a long time, so do stop me whenever you like. " * 2)
demo.load_voice = lambda: (lambda text: reply, 16000)
worker.NICENESS = 0  # or the other tests would keep the words from ever being ready
next_block, blocks = demo.Talker.next_block, []

def held_up(talker, t):
    block = next_block(talker, t)
    if blocks or block.any():
        blocks.append(block)
    if len(blocks) > len(reply) / len(block) + 100:
        raise KeyboardInterrupt
    time.sleep({60: 0.7, 160: 0.25}.get(len(blocks), 0))
    return block

demo.Talker.next_block = held_up
sys.argv[1:] = ["--camera", "none"]
demo.main()
"""


def test_the_robot_does_not_answer_itself_after_an_underrun(tmp_path):
    with wave.open(str(tmp_path / "hello.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes((np.pad(read_sound(SAMPLE)[48000:72000], 16000) * 32767).astype(np.int16).tobytes())
    with closing(SoundServer(tmp_path)) as server:
        server.start()
        command = [sys.executable, "-c", PROGRAM]
        with subprocess.Popen(command, cwd=ROOT, env=server.env, stdout=subprocess.PIPE, text=True) as robot:
            try:
                assert robot.stdout.readline() == "Listening.\n"
                server.play(tmp_path / "hello.wav").wait()
                printed = robot.communicate(timeout=180)[0]
            finally:
                robot.kill()
    assert robot.returncode == 0
    assert [line.split(":")[0] for line in printed.splitlines()] == ["Seen", "Heard", "Robot"], printed
