from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import fuselab
from fuselab._align.models import corners, project
from fuselab._align.rig import read_rig
from fuselab._io.output import Drafts
from fuselab._jobs.thermal_files import ThermalOutputs
from fuselab._jobs.thermal_video import thermal_video
from fuselab._thermal.settings import ThermalSettings
from videos import load_video, save_video

SIZE = (32, 48)


def numbered(count):
    """Frame i has the level 10 i, which the maximum with black keeps."""
    return [np.full(SIZE, 10 * index, np.uint8) for index in range(count)]


def black(count):
    return [np.zeros((*SIZE, 3), np.uint8)] * count


def fuse(cli, *arguments, ir="ir.mkv", visible="vi.mkv", output="out.mp4"):
    return cli("thermal", ir, visible, "-o", output, "--method=max", *arguments)


def chosen(path="out.mp4"):
    return np.rint(load_video(path)[1].mean(axis=(1, 2, 3)) / 10).astype(int).tolist()


@pytest.mark.parametrize(
    ("ir_count", "ir_rate", "offset", "expected", "left_out"),
    [
        (8, 10, 0, [0, 1, 2, 3, 4, 5, 6, 7], 0),
        (24, 30, 0, [0, 3, 6, 9, 12, 15, 18, 21], 0),
        (3, 4, 0, [0, 0, 1, 1, 2, 2, 2, 2], 0),
        (5, 10, 0.3, [0, 1, 2, 3, 4], 3),
        (10, 10, -0.2, [2, 3, 4, 5, 6, 7, 8, 9], 0),
        (7, 10, 0, [0, 1, 2, 3, 4, 5, 6], 1),
    ],
)
def test_each_visible_frame_gets_the_nearest_infrared(
    cli, ir_count, ir_rate, offset, expected, left_out
):
    save_video("ir.mkv", numbered(ir_count), ir_rate)
    save_video("vi.mkv", black(8), 10)
    outcome = fuse(cli, f"--offset={offset}")
    assert (outcome.code, chosen()) == (0, expected)
    assert (
        f"{left_out} of its 8 frames are left out" in outcome.err if left_out else not outcome.err
    )
    assert load_video("out.mp4")[0] == pytest.approx(np.arange(len(expected)) / 10)


@pytest.mark.parametrize("output", ["out.mp4", "out.MOV", "out.mkv", "out.webm"])
def test_variable_rates_are_followed_and_kept(cli, output):
    times = [0, 0.04, 0.3, 0.36, 0.9]
    save_video("ir.mkv", numbered(6), times=[0, 0.1, 0.28, 0.4, 0.5, 0.95])
    save_video("vi.mkv", black(5), times=times)
    assert fuse(cli, output=output).code == 0
    assert chosen(output) == [0, 0, 2, 3, 5]
    assert load_video(output)[0] == pytest.approx(times)


def test_clocks_start_at_the_first_frames_and_a_difference_is_told(cli):
    save_video("ir.mkv", numbered(8), times=100.5 + np.arange(8) / 10)
    save_video("vi.mkv", black(8), times=100 + np.arange(8) / 10)
    assert "--offset 0.500" in fuse(cli).err
    assert chosen() == list(range(8))
    assert fuse(cli, "--offset=0", "--overwrite").err == ""


@pytest.mark.parametrize("name", ["ir.avi", "ir.mts", "ir.mp4"])
def test_reordered_frames_arrive_on_time(cli, name):
    save_video(name, numbered(12), codec="libx264", options={"bf": "3", "b_strategy": "0"})
    save_video("vi.mkv", black(12))
    assert fuse(cli, ir=name).code == 0
    assert chosen() == list(range(12))


def test_odd_turned_video_gives_an_ordinary_upright_one_in_its_colours(cli):
    upright = np.full((45, 31, 3), (200, 40, 30), np.uint8)
    upright[22:] = (20, 180, 220)
    rate = Fraction(30000, 1001)
    save_video("vi.mov", [np.rot90(upright, -1)] * 3, rate, codec="png", rotation=90)
    save_video("ir.mkv", [np.zeros((45, 31), np.uint8)] * 3, 30)
    assert fuse(cli, visible="vi.mov").code == 0
    with av.open("out.mp4") as file:
        track = file.streams.video[0]
        coder = track.codec_context
        assert (coder.name, coder.pix_fmt, track.frames) == ("h264", "yuv420p", 3)
        assert track.average_rate == rate
    frame = load_video("out.mp4")[1][0]
    assert frame.shape == (46, 32, 3)
    np.testing.assert_allclose(frame[[5, 45], [5, 31]], upright[[5, 44], [5, 30]], atol=4)


@pytest.mark.parametrize("method", ["salient", "max"])
@pytest.mark.parametrize("event", ["a hot object enters", "the range jitters"])
def test_the_background_does_not_flicker(cli, night, method, event):
    """Fused on their own, the same frames show that the event is one that causes flicker."""
    ir, visible = (cv2.resize(image, (160, 120), interpolation=cv2.INTER_AREA) for image in night)
    frames = []
    for index in range(20):
        counts = 7000 + 4 * ir.clip(0, 120).astype(np.uint16)
        if event == "the range jitters":
            counts += 90 * (index % 3)
            counts[100:106, 150:156] += 500 * (index % 2)
        elif index >= 10:
            counts[70:, 130:] += 3000
        frames.append(counts)
    save_video("ir.mkv", frames, 25)
    save_video("vi.mkv", [visible] * 20, 25)
    assert fuse(cli, f"--method={method}").code == 0

    def worst_step(images):
        return np.abs(np.diff(np.array(images, float)[:, :, :70].mean(axis=(1, 2, 3)))).max()

    alone = worst_step([fuselab.fuse_thermal(f, visible, method=method).image for f in frames])
    assert worst_step(load_video("out.mp4")[1]) < min(1.5, alone / 2)


def test_one_rig_is_estimated_for_a_small_16_bit_camera(cli, night):
    to_visible = np.array([[1.6, 0, 40], [0, 1.6, 20], [0, 0, 1]])
    ir, visible = (cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA) for image in night)
    counts = 7000 + 4 * ir.astype(np.uint16)
    small = cv2.warpPerspective(counts, np.linalg.inv(to_visible), (160, 120))
    save_video("ir.mkv", [small] * 2, 9)
    save_video("vi.mp4", [visible] * 3, 15, codec="libx264")
    assert fuse(cli, "--save-transform=rig.json", visible="vi.mp4").code == 0
    found = project(read_rig(Path("rig.json")).matrix, corners((120, 160)))
    assert np.abs(found - project(to_visible, corners((120, 160)))).max() < 3
    assert fuse(cli, "--transform=rig.json", visible="vi.mp4", output="again.mp4").code == 0
    assert Path("again.mp4").read_bytes() == Path("out.mp4").read_bytes()


def test_progress_ends_whole_and_an_interruption_leaves_nothing(tmp_path):
    ir = save_video(tmp_path / "ir.mkv", numbered(20))
    visible = save_video(tmp_path / "vi.mkv", black(20))
    outputs, calls = ThermalOutputs(fused=tmp_path / "out.mp4"), []
    with Drafts(overwrite=True) as drafts:
        thermal_video(
            ir, visible, ThermalSettings(), outputs, drafts, progress=lambda *c: calls.append(c)
        )
    assert calls == [("Fusing", done, 20) for done in range(21)]
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def interrupt(stage, done, total):
        if done == 18:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Drafts(overwrite=True) as drafts:
        thermal_video(
            ir, visible, ThermalSettings(method="ave"), outputs, drafts, progress=interrupt
        )
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("cut", ["ir.mkv", "vi.mkv"])
def test_a_video_cut_short_is_never_fused_in_silence(cli, cut):
    noise = list(np.random.default_rng(0).integers(0, 255, (20, *SIZE), np.uint8))
    for name in ("ir.mkv", "vi.mkv"):
        save_video(name, noise)
    Path(cut).write_bytes(Path(cut).read_bytes()[:20000])
    assert cut in fuse(cli).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--offset=5", "shares no time"),
        ("--offset=-5 --align=auto", "shares no time"),
        ("--offset=nan", "number of seconds"),
        ("-o out.png", ".mp4"),
        ("-o vi.mkv --overwrite", "also an input"),
        ("--format=png", "two folders"),
    ],
)
def test_bad_requests_leave_no_file(cli, arguments, cause):
    save_video("ir.mkv", numbered(3))
    save_video("vi.mkv", black(3))
    fuse(cli, *arguments.split()).refused(cause)
    assert sorted(path.name for path in Path().iterdir()) == ["ir.mkv", "vi.mkv"]
