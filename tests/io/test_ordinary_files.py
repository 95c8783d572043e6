"""Sound files, as cameras, phones and editors write them."""

import os
import struct
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import fuselab
from fuselab import FuselabError, FuselabWarning
from fuselab._io.formats import png, raw
from fuselab._io.inputs import open_inputs
from raw_files import write_dng
from scenes import banded_stack, psnr, texture
from videos import save_video

SHARP = texture((96, 128, 3))
FRAMES = banded_stack(SHARP, 4)
QUICK = {"method": "ave", "align": "none"}
TURNS = {1: 0, 3: 2, 6: -1, 8: 1}


def save_tagged(path, stored, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(stored).save(path, exif=exif)


@pytest.mark.parametrize("tags", [(1, 1, 1, 3), (1, 6, 6, 1), (8, 6, 3, 3), (6, 8, 8, 8)])
@pytest.mark.parametrize("pixels_turned", [False, True])
def test_frames_get_the_references_orientation(tmp_path, tags, pixels_turned):
    for index, (frame, tag) in enumerate(zip(FRAMES, tags, strict=True)):
        stored = np.rot90(frame, -TURNS[tag]) if pixels_turned else frame
        save_tagged(tmp_path / f"{index}.png", np.array(stored), tag)
    expected = np.rot90(np.mean(FRAMES, axis=0), 0 if pixels_turned else TURNS[tags[2]])
    np.testing.assert_allclose(fuselab.fuse_stack(tmp_path, **QUICK).image, expected, atol=0.51)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_dng_is_cropped_and_then_turned(tmp_path, orientation):
    crop = [(50719, "I", 2, (4, 2)), (50720, "I", 2, (80, 60))]
    write_dng(tmp_path / "whole.dng", 400, spot=3000)
    write_dng(tmp_path / "a.dng", 400, spot=3000, sensor_tags=crop, orientation=orientation)
    expected = np.rot90(fuselab.read(tmp_path / "whole.dng")[2:62, 4:84], TURNS[orientation])
    np.testing.assert_array_equal(fuselab.read(tmp_path / "a.dng"), expected)
    assert sorted(open_inputs(tmp_path / "a.dng", as_stored=True).first.shape) == [3, 64, 96]


def test_a_mandatory_gain_map_that_is_damaged_is_warned_of(tmp_path):
    for name, flags in {"optional.dng": 1, "mandatory.dng": 0}.items():
        opcodes = struct.pack(">5I", 1, 9, 0x01030000, flags, 0)
        write_dng(tmp_path / name, 400, sensor_tags=[(51009, 7, len(opcodes), opcodes)])
    fuselab.read(tmp_path / "optional.dng")
    with pytest.warns(FuselabWarning, match="asks for a gain map"):
        fuselab.read(tmp_path / "mandatory.dng")


def test_a_jpeg_xl_dng_is_unsupported_and_not_damaged(tmp_path):
    write_dng(path := tmp_path / "a.dng", 400)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.pages[0].tags["Compression"].overwrite(52546)
    with pytest.raises(FuselabError, match="JPEG XL") as refusal:
        fuselab.read(path)
    assert "damaged" not in str(refusal.value)


@pytest.mark.filterwarnings("ignore:.*rawpy before")
def test_a_raw_that_is_no_tiff_has_metadata_with_any_rawpy(tmp_path, monkeypatch):
    write_dng(tmp_path / "a.dng", 400)
    monkeypatch.setattr(raw, "starts_like_tiff", lambda path: False)
    assert open_inputs(tmp_path / "a.dng").first.metadata().exif


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_raw_is_read_in_a_forked_child(tmp_path):
    write_dng(tmp_path / "a.dng", 400)
    program = (
        "import fuselab, multiprocessing as m; fuselab.read('a.dng')\n"
        "with m.get_context('fork').Pool(1) as p: p.apply_async(fuselab.read, ['a.dng']).get(30)"
    )
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize(
    ("fault", "words"),
    [(AttributeError("x"), "fault in fuselab"), (NotImplementedError("x"), "feature")],
)
def test_only_damage_is_called_damage(tmp_path, monkeypatch, fault, words):
    def decode(_):
        raise fault

    fuselab.write(tmp_path / "a.png", SHARP)
    monkeypatch.setattr(imagecodecs, "png_decode", decode)
    with pytest.raises(FuselabError, match=words) as refusal:
        png.open_png(tmp_path / "a.png").load()
    assert "damaged" not in str(refusal.value).removeprefix(str(tmp_path))


@pytest.mark.parametrize(
    "twins", [("X{}.RAW-01.MP.COVER.jpg", "X{}.RAW-02.ORIGINAL.dng"), ("X{}.dng.jpg", "X{}.dng")]
)
def test_one_of_each_pair_of_twins_is_used(tmp_path, twins):
    for index in range(2):
        fuselab.write(tmp_path / twins[0].format(index), FRAMES[index])
        write_dng(tmp_path / twins[1].format(index), 400)
    with pytest.warns(FuselabWarning, match="twins"):
        assert len(fuselab.fuse_stack(tmp_path, **QUICK).transforms) == 2


def test_webp_is_read_and_other_pictures_are_named(cli):
    Path("in/a").mkdir(parents=True)
    for index, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(f"in/a/{index}.webp", lossless=True)
    Image.fromarray(SHARP).save("in/a/5.gif")
    save_video("in/a/clip.mkv", FRAMES)
    np.testing.assert_array_equal(fuselab.read("in/a/0.webp"), FRAMES[0])
    for arguments in ["in/a", "-o", "a.png"], ["--batch", "in", "-o", "out"]:
        outcome = cli("stack", *arguments, "--method=ave", "--align=none")
        assert (outcome.code, outcome.err.count("5.gif"), outcome.err.count("clip.mkv")) == (
            0,
            1,
            1,
        )


def encode(path, frames, container=None, codec="libx264", title="", aspect=None, **conversion):
    with av.open(str(path), "w", container) as file:
        file.metadata["title"] = title
        track = file.add_stream(codec, 25, width=frames[0].shape[1], height=frames[0].shape[0])
        if aspect:
            track.codec_context.sample_aspect_ratio = aspect
        for frame in frames:
            planes = av.VideoFrame.from_ndarray(frame, "rgb24").reformat(
                format="yuv420p", **conversion
            )
            file.mux(track.encode(av.VideoFrame.from_ndarray(planes.to_ndarray(), "yuv420p")))
        file.mux(track.encode())
    return path


@pytest.mark.parametrize(("size", "matrix"), [((720, 1280), "ITU709"), ((480, 640), "ITU601")])
def test_untagged_video_has_the_colours_that_players_show(tmp_path, size, matrix):
    green = np.full((*size, 3), (40, 200, 60), np.uint8)
    video = encode(tmp_path / "a.mp4", [green] * 2, dst_colorspace=matrix)
    np.testing.assert_allclose(open_inputs(video).first.load(), green, atol=3)


def test_oblong_pixels_are_stretched(tmp_path):
    video = encode(tmp_path / "a.mp4", FRAMES, aspect=Fraction(3, 2))
    assert fuselab.fuse_stack(video, **QUICK).image.shape == (96, 192, 3)


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [
        ("a.avi", "avi", "mpeg4"),
        ("a.ts", "mpegts", "libx264"),
        ("a.mpeg", "mpeg", "mpeg2video"),
        ("a.h264", "h264", "libx264"),
        ("no extension", "nut", "libx264"),
    ],
)
def test_what_ffmpeg_opens_is_video(tmp_path, name, container, codec):
    video = encode(tmp_path / name, FRAMES, container, codec, title="K?fer")
    video.write_bytes(video.read_bytes().replace(b"K?fer", "Käfer".encode("latin-1")))
    assert psnr(fuselab.fuse_stack(video, **QUICK).image, np.mean(FRAMES, axis=0)) > 20


@pytest.mark.parametrize("name", ["list", "list.mp4"])
def test_a_list_of_other_files_is_no_video(tmp_path, name):
    encode(tmp_path / "a.mp4", FRAMES)
    (tmp_path / name).write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(FuselabError, match=r"not a video|not an image"):
        open_inputs(tmp_path / name)


def test_dropped_and_trimmed_frames_are_not_a_cut(tmp_path):
    with av.open(str(tmp_path / "drop.avi"), "w") as file:
        track = file.add_stream("mpeg4", 25, width=128, height=96)
        for stamp, frame in zip((0, 1, 4, 5), FRAMES, strict=True):
            (picture := av.VideoFrame.from_ndarray(frame, "rgb24")).pts = stamp
            file.mux(track.encode(picture))
        file.mux(track.encode())
    assert open_inputs(tmp_path / "drop.avi").count == 4
    video = save_video(tmp_path / "a.mp4", FRAMES * 15, codec="libx264", options={"g": "5"})
    content = bytearray(video.read_bytes())
    duration = content.index(b"elst") + 12  # an editor trims by shortening the edit list
    content[duration : duration + 4] = (
        int.from_bytes(content[duration : duration + 4]) // 4
    ).to_bytes(4)
    video.write_bytes(content)
    assert open_inputs(video).count == 15


@pytest.mark.parametrize("width", [4000, pytest.param(33_000, marks=pytest.mark.slow)])
def test_a_long_strip_is_aligned(width):
    scene = texture((96, width + 6))
    frames = [scene[:90, :width], scene[:90, 6:]]
    result = fuselab.fuse_stack(frames, align="translation", reference=0, method="ave")
    np.testing.assert_allclose(result.transforms[1][:2, 2], [6, 0], atol=0.1)


def test_a_long_thermal_pair_is_placed():
    scene, shift = texture((24, 33_000)), np.array([[1, 0, 3], [0, 1, 0], [0, 0, 1]])
    fused = fuselab.fuse_thermal(scene, np.zeros_like(scene), method="max", transform=shift).image
    assert np.corrcoef(fused[:, 13:-7].ravel(), scene[:, 10:-10].ravel())[0, 1] > 0.99


def test_an_alignment_that_cannot_be_made_is_warned_of():
    with pytest.warns(FuselabWarning, match="too narrow to align"):
        fuselab.fuse_stack([texture((12, 400))] * 2, align="translation", method="ave")


def test_a_frame_that_is_replaced_midway_is_named(tmp_path):
    for index, frame in enumerate(FRAMES):
        fuselab.write(tmp_path / f"{index}.png", frame)

    def replace_one(stage, done, total):
        if (stage, done) == ("Aligning", total):
            fuselab.write(tmp_path / "1.png", 255 - SHARP, overwrite=True)

    with pytest.raises(FuselabError, match=r"1\.png: changed while"):
        fuselab.fuse_stack(tmp_path, progress=replace_one)
