"""Files as people really have them."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import fuselab
from fuselab._io.find import argument_files, frame_files
from scenes import banded_stack, psnr, texture

SHARP = np.dstack([texture((64, 96))] * 3) // np.array([1, 1, 2], np.uint8)
FRAMES = banded_stack(SHARP, 3)
PLAIN = ("--align=none", "--no-match-exposure")


def save(*names, frames=FRAMES):
    for name, frame in zip(names, frames, strict=True):
        fuselab.write(name, frame)


def stacked(cli, *arguments):
    outcome = cli("stack", *arguments, "-o", "out.png", *PLAIN)
    assert outcome.code == 0, outcome.err
    return fuselab.read("out.png")


def names(files):
    return [file.name for file in files]


def test_names_and_clutter(cli):
    wanted = ["img2.JPG", "IMG10.jpeg", "img11 图 é.jpg"]
    save(*(f"мой стек/{name}" for name in wanted))
    for clutter in (".DS_Store", "._img2.JPG", "Thumbs.db", "img2.xmp"):
        Path("мой стек", clutter).write_bytes(b"\0\5\x16\7")
    assert names(frame_files(Path("мой стек"))) == wanted
    assert psnr(stacked(cli, "мой стек"), SHARP) > 27


def test_wildcards_expanded_or_not(cli):
    save("in [1]/a1.jpg", "in [1]/a2.JPG", "in [1]/a10.jpg")
    wanted = ["a1.jpg", "a2.JPG", "a10.jpg"]
    assert names(argument_files([Path("in [1]/*.jpg")])) == wanted
    assert names(argument_files(sorted(Path("in [1]").iterdir()))) == wanted
    assert names(argument_files([Path("in [1]", name) for name in wanted[::-1]])) == wanted[::-1]
    assert psnr(stacked(cli, "in [1]/*.jpg"), SHARP) > 27
    cli("stack", "*.nef", "-o", "x.png").refused("*.nef", "matches no file")


@pytest.mark.parametrize("result", ["in/4.png", "in/sharp.jpg", "in/sharp.tif"])
def test_earlier_results_are_not_frames(cli, result):
    save("in/1.png", "in/2.png", "in/3.png")
    outputs = ["--depth=in/d.png", "--confidence=in/c.tif", "--save-aligned=in", "--overwrite"]
    assert cli("stack", "in", "-o", result, *outputs, *PLAIN).code == 0
    before = Path(result).read_bytes()
    again = cli("stack", "in", "-o", result, *outputs, *PLAIN)
    assert again.code == 0
    assert all(f"{name}: is an earlier" in again.err for name in (result, "d.png", "c.tif"))
    assert Path(result).read_bytes() == before


@pytest.mark.parametrize("suffix", [".png", ".bmp"])
def test_a_frame_of_any_name_is_not_taken_for_the_earlier_output(cli, suffix):
    save(*(f"in/{name}{suffix}" for name in ("near", "mid", "far")))
    before = Path(f"in/far{suffix}").read_bytes()
    cli("stack", "in", "-o", f"in/far{suffix}", "--overwrite").refused("is also an input")
    assert Path(f"in/far{suffix}").read_bytes() == before


def test_an_earlier_zarr_result_is_no_frame(cli):
    save("in/1.png", "in/2.png", "in/3.png")
    for _ in range(2):
        assert cli("stack", "in", "-o", "in/sharp.zarr", "--overwrite", *PLAIN).code == 0


def test_a_result_written_from_python_is_recognised_and_slabs_can_be_stacked(cli):
    save("in/1.png", "in/2.png", "in/3.png")
    result = fuselab.fuse_stack("in", align="none")
    for name in ("in/old.png", "slabs/1.png", "slabs/2.png"):
        fuselab.write(name, result.image, metadata=result.metadata)
    with pytest.warns(fuselab.FuselabWarning, match=r"old\.png.*earlier result"):
        assert len(fuselab.fuse_stack("in", align="none").transforms) == 3
    assert names(frame_files(Path("slabs"))) == ["1.png", "2.png"]


def test_a_frame_in_the_folder_is_never_the_output(cli):
    save("in/1.png", "in/2.png", "in/3.png")
    cli("stack", "in", "-o", "in/2.png", "--overwrite").refused("in/2.png", "an input")
    save("a.png", "b.png", "c.png")
    cli("stack", "a.png", "b.png", "c.png", "-o", "c.png", "--overwrite").refused("an input")


def test_twins_count_once(cli):
    save("in/1.JPG", "in/2.JPG", "in/3.JPG")
    for shot in "123":
        Path(f"in/{shot}.NEF").write_bytes(b"II*\0")
    with pytest.warns(fuselab.FuselabWarning, match=r"\*\.NEF.*twins"):
        assert names(frame_files(Path("in"))) == ["1.JPG", "2.JPG", "3.JPG"]
    Path("in/2.JPG").unlink()
    with pytest.warns(fuselab.FuselabWarning, match=r"\*\.JPG.*twins"):
        assert names(frame_files(Path("in"))) == ["1.NEF", "2.NEF", "3.NEF"]


@pytest.mark.parametrize(
    ("mode", "name", "kind"),
    [
        ("RGBA", "1.png", "PNG"),
        ("P", "1.png", "PNG"),
        ("CMYK", "1.jpg", "JPEG"),
        ("RGB", "1.jpg", "PNG"),
    ],
)
def test_an_odd_frame_among_plain_ones(cli, mode, name, kind):
    save("in/2.png", "in/3.png", frames=FRAMES[1:])
    odd = Image.fromarray(FRAMES[0]).convert(mode, palette=Image.Palette.ADAPTIVE)
    odd.save(f"in/{name}", kind, quality=98)
    assert psnr(stacked(cli, "in"), SHARP) > 27


def test_gray_saved_as_rgb(cli):
    gray = [frame[..., 0] for frame in FRAMES]
    save("in/1.png", "in/2.png", "in/3.png", frames=[np.dstack([gray[0]] * 3), *gray[1:]])
    assert psnr(stacked(cli, "in"), SHARP[..., 0]) > 27


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.float32, 1)])
def test_tiff_layouts_keep_their_type(cli, dtype, white):
    layouts = [{"byteorder": ">"}, {"compression": "lzw"}, {"tile": (32, 32)}]
    for index, (frame, layout) in enumerate(zip(FRAMES, layouts, strict=True)):
        pixels = (frame * (white / 255)).astype(dtype)
        tifffile.imwrite(f"{index}.tif", pixels, photometric="rgb", **layout)
    assert cli("stack", ".", "-o", "out/a.tif", *PLAIN).code == 0
    image = tifffile.imread("out/a.tif")
    assert image.dtype == dtype
    assert psnr(image * (255 / white), SHARP) > 27


@pytest.mark.parametrize("output", ["out.jpg", "out.png", "out.tif"])
def test_camera_files_keep_exif_and_profile(cli, output):
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for index, frame in enumerate(FRAMES):
        exif = Image.Exif()
        exif.update({271: "Acme", 274: 6, 34665: {34855: 100 + index, 40962: 64, 40963: 96}})
        Image.fromarray(np.rot90(frame)).save(
            f"{index}.jpg", exif=exif, icc_profile=icc, quality=98
        )
    assert cli("stack", "?.jpg", "-o", output, "--reference=2", *PLAIN).code == 0
    with Image.open(output) as image:
        exif = image.getexif()
        assert (exif[271], exif[274], image.info["icc_profile"]) == ("Acme", 1, icc)
        assert exif.get_ifd(34665) == {34855: 102, 40962: 96, 40963: 64}
        assert psnr(image, SHARP) > 24


def test_a_jpeg_cut_short_by_a_failed_copy(cli):
    save("in/1.jpg", "in/2.jpg", "in/3.jpg")
    Path("in/2.jpg").write_bytes(Path("in/2.jpg").read_bytes()[:-500])
    cli("stack", "in", "-o", "out.png").refused("2.jpg", "cut short")


def test_real_raw_files_stack(cli, data):
    for name in ("1.KDC", "2.KDC"):
        shutil.copy(next((data / "odd-files").glob("*.KDC")), name)
    assert cli("stack", ".", "-o", "out.tif", *PLAIN).code == 0
    assert psnr(tifffile.imread("out.tif"), fuselab.read("1.KDC"), 65535) > 50


@pytest.mark.parametrize("palette", [cv2.COLORMAP_JET, cv2.COLORMAP_INFERNO, None])
def test_false_colour_infrared_is_warned_of(cli, palette):
    heat = texture((64, 96))
    picture = np.dstack([heat] * 3) if palette is None else cv2.applyColorMap(heat, palette)
    picture[:, :6] = (255, 0, 0)
    save("fused.png", "ir.jpg", frames=[heat, picture])
    outcome = cli("score", "fused.png", "--ir", "ir.jpg", "--metrics=en")
    assert outcome.code == 0
    assert ("ir.jpg: is a false-colour picture" in outcome.err) == (palette is not None)
