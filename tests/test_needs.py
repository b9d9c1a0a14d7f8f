"""Checks the `needs` marker, which lets the suite pass on a machine that lacks data, programs and extras."""

import pytest

from tests.conftest import is_at_hand


@pytest.mark.parametrize("name", ["gst-launch-1.0", "python3.99", "systemd-analyze", "ffmpeg_9"])
def test_a_program_is_found_on_the_path_whatever_its_name(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not is_at_hand(name)
    (tmp_path / name).touch(mode=0o755)
    assert is_at_hand(name)


def test_a_module_is_found():
    assert is_at_hand("numpy")
