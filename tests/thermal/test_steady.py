import numpy as np
import pytest

from fuselab._thermal.heat import heat_levels
from fuselab._thermal.smoothing import TemporalSmoother

RAMP = np.tile(np.arange(7000, 7100, dtype=np.uint16), (20, 1))


def video(seconds_apart):
    steady = TemporalSmoother()
    steady.elapsed = seconds_apart
    return steady


def test_the_offset_follows_the_sensor_and_not_an_object():
    entered = RAMP + 90
    entered[:, :30] = 12000
    steady = video(1 / 30)
    assert [steady.offset(frame) for frame in (RAMP, entered, RAMP)] == [7049.5, 7139.5, 7049.5]


def test_pictures_on_their_own_share_no_offset():
    steady = TemporalSmoother()
    assert [steady.offset(frame) for frame in (RAMP, RAMP[:, :3])] == [7049.5, 7001]


def test_a_blank_first_frame_leaves_the_range_open():
    steady = video(1 / 30)
    heat_levels(np.full_like(RAMP, 7000), False, steady)
    alone = heat_levels(RAMP, False, TemporalSmoother())
    assert heat_levels(RAMP, False, steady) == pytest.approx(alone, abs=1e-3)
