from pathlib import Path

import numpy as np

import fuselab
from fuselab._core.work import no_progress
from fuselab._retouch.realign import realigned
from fuselab._retouch.sources import BrushSources, open_for_retouching
from fuselab._stack.settings import StackSettings
from stacks import shoot, slope


def test_aligning_again_does_not_even_out_a_specimens_light(tmp_path):
    for index, frame in enumerate(shoot(slope(focuses=(0, 2, 4, 6))[0])):
        fading = frame[..., 1] * (12 - 2.0 * index)
        fuselab.write(tmp_path / f"{index}.tif", fading.astype(np.uint16))
    stack = open_for_retouching([tmp_path], StackSettings(), None)
    before = BrushSources(stack, no_progress).record
    choices = {"align": "auto", "dust": False, "unticked": []}
    after = realigned(stack.source, before, Path("a.json"), no_progress, **choices).record
    assert [frame.gains for frame in after.frames] == [frame.gains for frame in before.frames]
    assert after.frames[0].gains == [1]
