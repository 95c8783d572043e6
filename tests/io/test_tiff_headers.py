"""TIFF files whose headers promise more than they hold, or leave something unsaid."""

import numpy as np
import pytest
import tifffile

import fuselab
from fuselab._io.formats import tiff
from fuselab._io.read import keeping_files_open, open_file

NOISE = np.random.default_rng(0).integers(1, 255, (40, 48), np.uint8)


def retag(path, **values):
    with tifffile.TiffFile(path, mode="r+") as file:
        for name, value in values.items():
            file.pages.first.tags[name].overwrite(value)


def numbered(path, count, **options):
    pages = np.arange(count, dtype=np.uint16)[:, None, None] * np.ones((8, 8), np.uint16)
    with tifffile.TiffWriter(path) as file:
        for page in pages:
            file.write(page, metadata=None, **options)
    return path


def page_numbers(recording):
    return [[[int(f.load()[0, 0]) for f in stack] for stack in time] for time in recording.stacks]


@pytest.mark.parametrize("layout", [{"rowsperstrip": 16}, {"tile": (32, 32)}])
@pytest.mark.parametrize(
    "coding",
    [{}, {"compression": "packbits"}, {"compression": "lzw", "predictor": True}],
    ids=["plain", "packbits", "lzw"],
)
def test_a_short_strip_or_tile_is_an_error(tmp_path, layout, coding):
    path = tmp_path / "a.tif"
    for image in NOISE, NOISE * 0:
        tifffile.imwrite(path, image, **layout, **coding)
        np.testing.assert_array_equal(fuselab.read(path), image)
    tifffile.imwrite(path, NOISE, **layout, **coding)
    with tifffile.TiffFile(path) as file:
        first, *others = file.pages.first.databytecounts
    retag(
        path, **{"TileByteCounts" if "tile" in layout else "StripByteCounts": (first // 2, *others)}
    )
    with pytest.raises(fuselab.FuselabError, match=r"a\.tif: damaged"):
        fuselab.read(path)


def test_a_stack_that_is_cut_short_is_not_padded_when_its_axes_are_given(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, np.dstack([NOISE] * 3), photometric="rgb", rowsperstrip=8)
    retag(path, StripOffsets=(0,) * 5)
    with pytest.raises(fuselab.FuselabError, match=r"a\.tif: damaged"):
        fuselab.fuse_stack(path, axes="ZYX")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('SizeZ="3"', 'SizeZ="2000000000"'),
        ('SizeT="1"', 'SizeT="100000000"'),
        ('SizeC="1"', 'SizeC="100000000"'),
        ('SizeX="48"', 'SizeX="2000000000"'),
        ('PlaneCount="3"', 'PlaneCount="2000000000"'),
    ],
)
def test_an_ome_header_with_huge_sizes_is_refused(tmp_path, old, new):
    path = tmp_path / "a.ome.tif"
    tifffile.imwrite(
        path, np.array([NOISE] * 3), photometric="minisblack", metadata={"axes": "ZYX"}
    )
    description = tifffile.tiffcomment(path)
    assert old in description
    tifffile.tiffcomment(path, description.replace(old, new))
    for axes in None, "TYX":
        with pytest.raises(fuselab.FuselabError, match=r"a\.ome\.tif: .*over the limit"):
            fuselab.fuse_stack(path, axes=axes)


def test_an_unknown_compression_is_no_damage(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", NOISE)
    retag(tmp_path / "a.tif", Compression=40001)
    with pytest.raises(fuselab.FuselabError, match="a feature that fuselab cannot read"):
        fuselab.read(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("notes", "step"),
    [
        ({"unit": "micron"}, 1),
        ({"unit": "nm"}, 0.001),
        ({"unit": "um", "spacing": 3}, 3),
        ({}, None),
    ],
)
def test_imagej_leaves_out_a_spacing_of_one(tmp_path, notes, step):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, np.array([NOISE] * 5), imagej=True, metadata={"axes": "ZYX", **notes})
    assert open_file(path).calibration.z_step == step


@pytest.mark.parametrize(
    ("settings", "pages", "order"),
    [
        ("channelSave = [1;2], numSlices = 3", 6, [[[0, 2, 4], [1, 3, 5]]]),
        ("channelSave = 2, numSlices = 3", 3, [[[0, 1, 2]]]),
        ("channelSave = [1 3], numSlices = 9", 4, [[[0, 2], [1, 3]]]),
        ("channelSave = 1, numSlices = 2, framesPerSlice = 2", 4, [[[0, 2]], [[1, 3]]]),
        (
            "channelSave = 1, numSlices = 2, numFramesPerVolumeWithFlyback = 3",
            6,
            [[[0, 1]], [[3, 4]]],
        ),
    ],
)
def test_scanimages_channels_and_repeats_stay_apart(tmp_path, settings, pages, order):
    lines = [f"SI.hAny.{line}" for line in (*settings.split(", "), "stackZStepSize = -2.5")]
    recording = open_file(numbered(tmp_path / "a.tif", pages, software="\n".join(lines)))
    assert page_numbers(recording) == order
    assert recording.calibration.z_step == 2.5


def test_scanimages_pages_must_fill_its_channels(tmp_path):
    path = numbered(tmp_path / "a.tif", 5, software="SI.hChannels.channelSave = [1;2]")
    with pytest.raises(fuselab.FuselabError, match="5 pages are no whole number of stacks"):
        open_file(path)


def test_a_files_directory_is_read_once_for_all_its_positions(tmp_path, monkeypatch):
    path = tmp_path / "a.ome.tif"
    with tifffile.TiffWriter(path) as file:
        for number in range(6):
            notes = {"axes": "ZYX", "PhysicalSizeZ": number + 1}
            file.write(np.full((2, 8, 8), number, np.uint8), metadata=notes)
    listings, listed = [], tiff._named_series
    monkeypatch.setattr(tiff, "_named_series", lambda *given: listings.append(1) or listed(*given))
    with keeping_files_open():
        recordings = [open_file(path, position=number) for number in range(6)]
    assert listings == [1]
    assert [page_numbers(one) for one in recordings] == [[[[n, n]]] for n in range(6)]
    assert [one.calibration.z_step for one in recordings] == [1, 2, 3, 4, 5, 6]
