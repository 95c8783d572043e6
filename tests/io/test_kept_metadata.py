"""What a result says of its subject and its colours, as other programs read it."""

import io
import struct
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

import fuselab
from raw_files import write_dng
from scenes import banded_stack, texture

FRAMES = banded_stack(texture((48, 64, 3)))
STACK = ["stack", "in", "--align=none", "--method=ave", "-o"]
KEPT = {
    "XMP:Rating": 4,
    "XMP:Subject": ["Käfer", "macro"],
    "XMP:Rights": "© Zoë",
    "XMP:GimbalPitchDegree": -89.9,
    "IPTC:Keywords": ["beetle", "odd"],
    "IPTC:CopyrightNotice": "Zoe",
}
STALE = {"XMP-tiff:Orientation": 6, "XMP-crs:CropTop": 0.2, "XMP-exif:ExifImageWidth": 6000}


def save_frames(suffix, **options):
    Path("in").mkdir()
    for index, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(f"in/{index}{suffix}", **options)


def packet(properties):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
        'syntax-ns#"><rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:hdrgm="http:'
        f'//ns.adobe.com/hdr-gain-map/1.0/" {properties}/></rdf:RDF></x:xmpmeta>'
    ).encode()


def as_srgb(path, colour):
    with Image.open(path) as image:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
    patch = Image.new("RGB", (1, 1), colour)
    return ImageCms.profileToProfile(patch, profile, ImageCms.createProfile("sRGB")).getpixel(
        (0, 0)
    )


def png_chunks(**chunks):
    info = PngImagePlugin.PngInfo()
    for name, data in chunks.items():
        info.add(name.encode(), data)
    return info


@pytest.mark.slow
@pytest.mark.parametrize("source", [".jpg", ".png", ".tif"])
def test_exiftool_reads_the_reference_frames_tags(cli, exiftool, source):
    save_frames(source)
    assignments = [
        f"-{tag}#={value}"
        for tag, values in (KEPT | STALE).items()
        for value in (values if isinstance(values, list) else [values])
    ]
    given = exiftool(f"in/1{source}", *assignments)
    assert given.keys() >= {*KEPT, "XMP:CropTop"}
    for output in "a.jpg", "a.png", "a.tif":
        assert cli(*STACK, output).complaints == []
        tags = exiftool(output)
        assert {tag: tags.get(tag) for tag in KEPT} == KEPT
        assert not tags.keys() & {"XMP:Orientation", "XMP:CropTop", "XMP:ExifImageWidth"}


def test_a_gain_map_and_what_is_too_long_are_left_out(tmp_path):
    xmp = packet(f'xmp:Rating="3" hdrgm:Version="1.0" xmp:Label="{"x" * 70_000}"')
    with pytest.warns(fuselab.FuselabWarning, match="xmp:Label is too long"):
        fuselab.write(tmp_path / "a.jpg", FRAMES[0], metadata=fuselab.Metadata(xmp=xmp))
    with Image.open(tmp_path / "a.jpg") as image:
        assert b'xmp:Rating="3"' in image.info["xmp"]
        assert b"hdrgm:Version" not in image.info["xmp"]


def test_a_raw_files_sidecar_gives_its_rating(cli):
    Path("in").mkdir()
    for index in range(2):
        write_dng(f"in/{index}.dng", 400)
    Path("in/1.xmp").write_bytes(packet('xmp:Rating="5"'))
    assert cli(*STACK, "a.png").complaints == []
    assert b'xmp:Rating="5"' in Path("a.png").read_bytes()


def test_exif_3_text_is_kept(cli):
    name = "Zoë 写真\0".encode()
    entry = struct.pack("<HHHIII", 1, 315, 129, len(name), 26, 0)
    save_frames(".jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + entry + name)
    assert cli(*STACK, "a.jpg").complaints == []
    with Image.open("a.jpg") as image:
        assert image.getexif()[315].encode("latin-1") == name[:-1]


@pytest.mark.parametrize("output", ["a.jpg", "a.png", "a.tif"])
def test_adobe_rgb_by_dcf_becomes_a_profile(cli, output):
    exif = Image.Exif()
    exif[34665] = {40961: 65535, 40965: {1: "R03"}}
    save_frames(".jpg", exif=exif.tobytes())
    assert cli(*STACK, output).complaints == []
    # sRGB's red and green, as Adobe RGB holds them.
    assert as_srgb(output, (219, 0, 0)) == pytest.approx((255, 0, 0), abs=2)
    assert as_srgb(output, (144, 255, 60)) == pytest.approx((0, 255, 0), abs=8)


@pytest.mark.parametrize(
    ("chunks", "stored", "shown"),
    [
        ({"gAMA": (100_000).to_bytes(4)}, (55, 55, 55), (128, 128, 128)),
        ({"cICP": bytes([12, 13, 0, 1])}, (234, 51, 35), (255, 0, 0)),  # Display P3
    ],
)
def test_a_pngs_own_colour_chunks_become_a_profile(cli, chunks, stored, shown):
    save_frames(".png", pnginfo=png_chunks(**chunks))
    for output in "a.jpg", "a.png", "a.tif":
        assert cli(*STACK, output).complaints == []
        assert as_srgb(output, stored) == pytest.approx(shown, abs=3)
    assert "BMP cannot state colours" in cli(*STACK, "a.bmp").err


def test_the_usual_gamma_needs_no_profile(cli):
    save_frames(".png", pnginfo=png_chunks(gAMA=(45455).to_bytes(4)))
    assert fuselab.fuse_stack("in", method="ave", align="none").metadata.icc is None


@pytest.mark.parametrize("source", ["png", "video"])
def test_hdr_is_kept_in_png_and_warned_of_elsewhere(cli, source):
    hlg = bytes([9, 18, 0, 1])
    if source == "png":
        save_frames(".png", pnginfo=png_chunks(cICP=hlg))
    else:
        Path("in").mkdir()
        with av.open("in/a.mp4", "w") as file:
            track = file.add_stream("libx264", 10, width=64, height=48)
            track.codec_context.color_primaries, track.codec_context.color_trc = hlg[:2]
            for frame in FRAMES:
                file.mux(track.encode(av.VideoFrame.from_ndarray(np.array(frame), "rgb24")))
            file.mux(track.encode())
    assert cli(*STACK, "a.png").complaints == []
    assert b"cICP" + hlg in Path("a.png").read_bytes()
    for output in "a.jpg", "a.tif":
        assert "shown as sRGB" in cli(*STACK, output).err
