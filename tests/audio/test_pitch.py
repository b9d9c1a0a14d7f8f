"""Pitch agrees with a laryngograph."""

import pytest

from testbed.pitch import pitch_errors


@pytest.mark.needs("data")
def test_pitch():
    gross, voicing = pitch_errors()
    assert gross <= 0.01 and voicing <= 0.07
