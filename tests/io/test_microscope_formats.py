"""ND2, CZI, LIF and OME-Zarr: files of our own with known pixels, and real ones."""

import json
import shutil
import struct
import sys

import czifile
import liffile
import nd2
import ngff_zarr
import numpy as np
import pytest
import tifffile
import zarr

import fuselab
from damaged import microscopes as made
from fuselab._io.formats.ome_zarr import chunk_files, open_ome_zarr
from fuselab._io.read import open_file

CUBE = np.random.default_rng(0).integers(1, 65536, (3, 2, 2, 4, 6, 8), np.uint16)
RGB = np.random.default_rng(1).integers(0, 256, (1, 1, 1, 3, 6, 8, 3), np.uint8)


def planes(path, position=None):
    stacks = open_file(path, position=position).stacks
    return np.array([[[frame.load() for frame in stack] for stack in time] for time in stacks])


@pytest.fixture
def saved(tmp_path):
    """The name has no extension, as the content must decide."""

    def save(content):
        (tmp_path / "a").write_bytes(content)
        return tmp_path / "a"

    return save


@pytest.mark.parametrize(
    ("write", "options"),
    [
        (made.nd2, {}),
        *((made.czi, {"compression": number}) for number in (0, 4, 5, 6)),
        *((made.lif, {"order": order}) for order in ("TZCYX", "TCZYX", "TYCZX")),
    ],
)
def test_every_plane_is_in_its_place(saved, write, options):
    path = saved(write(CUBE, **options))
    for position, expected in enumerate(CUBE):
        np.testing.assert_array_equal(planes(path, position), expected, strict=True)
    recording = open_file(path)
    assert recording.positions == 3
    assert recording.first.metadata().pixel_size == pytest.approx((0.25, 0.25))
    assert recording.calibration.z_step == pytest.approx(1.5)
    assert [d.colour for d in recording.calibration.displays] == [(0, 255, 0), (255, 0, 255)]
    with pytest.raises(fuselab.FuselabError, match="no position 3; choose 0 to 2"):
        open_file(path, position=3)


@pytest.mark.parametrize(
    "content",
    [
        made.nd2(RGB),
        made.czi(RGB, compression=4),
        made.czi(RGB),
        made.czi(RGB, compression=5),
        made.lif(RGB),
        made.lif(RGB, order="TCYZX"),
    ],
    ids=["nd2", "jpeg-xr", "czi", "zstd", "lif", "scattered"],
)
def test_bgr_becomes_rgb(saved, content):
    path = saved(content)
    np.testing.assert_array_equal(planes(path), RGB[0])
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    "content", [made.czi(CUBE, along="M"), made.lif([CUBE], order="MTZCYX")], ids=["czi", "lif"]
)
def test_a_mosaic_is_named_and_its_tiles_are_positions(saved, content):
    with pytest.warns(fuselab.FuselabWarning, match="mosaic of 3 tiles.*does not stitch"):
        assert open_file(saved(content)).positions == 3
    np.testing.assert_array_equal(planes(saved(content), 2), CUBE[2])


def test_an_axis_that_cannot_be_fused_is_named(saved):
    with pytest.raises(fuselab.FuselabError, match="has an axis H"):
        open_file(saved(made.czi(CUBE, along="H")))


def test_planes_that_were_never_recorded_do_not_pass_for_black(saved):
    with pytest.raises(fuselab.FuselabError, match=r"slice 3: .*not recorded"):
        planes(saved(made.czi(CUBE, without=[(0, 1, 1, 3)])))
    with pytest.raises(fuselab.FuselabError, match=r"slice 2: .*not recorded"):
        planes(saved(made.nd2(CUBE, frames=2)))


def test_a_time_lapse_that_was_stopped_keeps_its_whole_time_points(saved):
    with pytest.warns(fuselab.FuselabWarning, match="stopped after 1 of 2 time points"):
        np.testing.assert_array_equal(planes(saved(made.nd2(CUBE, frames=14))), CUBE[0, :1])


@pytest.mark.parametrize("write", [made.nd2, made.czi, made.lif])
def test_a_file_that_is_cut_short_is_refused(saved, write):
    content = write(CUBE)
    with pytest.raises(fuselab.FuselabError, match="damaged or cut short"):
        planes(saved(content[:-700]), 2)


def test_a_missing_extra_is_named(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "liffile", None)
    with pytest.raises(fuselab.FuselabError, match="reading LIF needs the 'microscopy' extra"):
        open_file(saved(made.lif(CUBE)))


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_ome_zarr(tmp_path, zarr_format):
    made.ome_zarr(path := tmp_path / "a.zarr", CUBE[0], zarr_format)
    np.testing.assert_array_equal(planes(path), CUBE[0], strict=True)
    found = open_file(path).calibration
    assert (found.pixel_size, found.z_step, found.interval) == ((0.25, 0.25), 1.5, 120)
    assert (found.channel_names, found.displays[1].limits) == (("GFP", "Cy5"), (100, 900))


def test_the_fields_of_an_ome_zarr_plate_are_positions(tmp_path):
    path, wells = tmp_path / "a.zarr", {"A/1": ["0", "1"], "B/3": ["0"]}
    plate = {"plate": {"wells": [{"path": well} for well in wells]}}
    zarr.create_group(path, zarr_format=2, attributes=plate)
    for name, image in zip(["A/1/0", "A/1/1", "B/3/0"], CUBE, strict=True):
        made.ome_zarr(path / name, image, 2)
    for well, fields in wells.items():
        notes = {"well": {"images": [{"path": field} for field in fields]}}
        (path / well / ".zattrs").write_text(json.dumps(notes))
    assert open_file(path, position=2).title == "B/3/0"
    np.testing.assert_array_equal([planes(path, n) for n in range(3)], CUBE)


def test_zarr_without_axes_is_refused(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", data=CUBE[0])
    with pytest.raises(fuselab.FuselabError, match="no OME description"):
        open_file(tmp_path / "a.zarr")


def test_czi_channels_lie_where_the_file_says(saved):
    content = made.czi(CUBE[:1], corner=lambda scene, time, channel, z: (-5 + channel, 3 * channel))
    expected = np.zeros((2, 2, 4, 7, 11), np.uint16)
    expected[:, 0, :, :6, :8], expected[:, 1, :, 1:, 3:] = CUBE[0, :, 0], CUBE[0, :, 1]
    np.testing.assert_array_equal(planes(saved(content)), expected)


def test_czi_slices_that_are_offset_give_the_area_that_all_cover(saved):
    scene = np.arange(66, dtype=np.uint16).reshape(6, 11)
    cube = np.array([scene[:, z : z + 8] for z in range(4)])[None, None, None]
    content = made.czi(cube, corner=lambda scene, time, channel, z: (0, z))
    np.testing.assert_array_equal(planes(saved(content))[0, 0], [scene[:, 3:8]] * 4)
    with pytest.raises(fuselab.FuselabError, match="share no area"):
        open_file(saved(made.czi(cube, corner=lambda scene, time, channel, z: (0, 100 * z))))


def test_the_pieces_of_a_czi_plane_are_joined_unless_they_are_tiles(saved):
    cube = np.concatenate([CUBE, CUBE[:1] // 2])

    def pieces(step, **options):
        def corner(piece, *_):
            return 6 * (piece // 2), step * (piece % 2)

        return saved(made.czi(cube, along="M", compression=6, corner=corner, **options))

    assert open_file(pieces(8)).positions == 1
    np.testing.assert_array_equal(planes(pieces(8)), np.block([[*cube[:2]], [*cube[2:]]]))
    for step in 7, 9:
        np.testing.assert_array_equal(planes(pieces(step), 3), cube[3])
    with pytest.raises(fuselab.FuselabError, match="leave a gap"):
        planes(pieces(8, without=[(3, 0, 0, 1)]))


def test_a_plane_that_is_lost_from_the_middle_is_an_error(saved):
    with pytest.raises(fuselab.FuselabError, match=r"slice 1: .*not recorded"):
        planes(saved(made.nd2(CUBE, without=[1])))
    with pytest.raises(fuselab.FuselabError, match=r"slice 1: .*not recorded"):
        planes(saved(made.czi(CUBE[:1, :1, :1], without=[(0, 0, 0, 1)])))


def patched(content, mark, skip, number, layout="<I"):
    """Writes a number ``skip`` bytes after the last ``mark``."""
    changed = bytearray(content)
    struct.pack_into(layout, changed, content.rindex(mark) + len(mark) + skip, number)
    return bytes(changed)


def utf16(text):
    return text.encode("utf-16-le")


ONE = CUBE[:1, :1, :1]
CZI, ND2 = made.czi(ONE, compression=5), made.nd2(ONE)
WIDE = patched(CZI, b"X\0\0\0", 4, 2**30)
CLAIMS = {
    "czi blocks": (patched(CZI, b"ZISRAWDIRECTORY\0", 16, 2**31 - 1), "limit of 1,000,000 blocks"),
    "czi axes": (patched(CZI, b"ZISRAWDIRECTORY\0", 172, 2**31 - 1), "unreadable entry"),
    "czi xml": (patched(CZI, b"ZISRAWMETADATA\0\0", 16, 2**31 - 1), "bytes of metadata"),
    "czi width": (patched(WIDE, b"X\0\0\0", 12, 2**30), "limit of 500 megapixels"),
    "czi last slice": (patched(CZI, b"Z\0\0\0", 0, 10**9), "limit of 50,000 slices"),
    "czi data": (patched(CZI, b"ZISRAWSUBBLOCK\0\0", 24, 2**40, "<Q"), "damaged"),
    "lif xml": (struct.pack("<IIBI", 0x70, 2**31 + 5, 42, 2**30) + bytes(99), "bytes of metadata"),
    "nd2 width": (patched(ND2, utf16("uiWidth\0"), 0, 2**31), "limit of 500 megapixels"),
    "nd2 rows": (patched(ND2, utf16("uiHeight\0"), 0, 10**6), "incomplete"),
    "nd2 samples": (patched(ND2, utf16("uiComp\0"), 0, 2**31), "limit of 1,000 samples"),
    "nd2 frame": (patched(ND2, b"ImageDataSeq|1!", 0, 2**40, "<Q"), "missing"),
    "nd2 metadata": (patched(ND2, b"ImageMetadataLV!\0", -25, 2**40, "<Q"), "incomplete"),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_size_that_a_header_claims_is_checked(saved, claim):
    content, message = CLAIMS[claim]
    with pytest.raises(fuselab.FuselabError, match=message):
        planes(saved(content))


@pytest.mark.parametrize(
    ("image", "count", "message"),
    [
        (CUBE, 3, "100,000 positions"),
        (ONE, 4, "50,000 slices"),
        (ONE[:, :, :, :1], 6, "500 megapixels"),
    ],
)
def test_a_size_that_a_lif_claims_is_checked(saved, image, count, message):
    content = made.lif([image], order="MTZCYX")
    old, new = (utf16(f'NumberOfElements="{n}"') for n in (count, 10**9))
    length = int.from_bytes(content[9:13], "little") + 9
    header = struct.pack("<IIBI", 0x70, 2 * length + 5, 42, length)
    with pytest.raises(fuselab.FuselabError, match=f"limit of {message}"):
        open_file(saved(header + content[13:].replace(old, new)), position=0)


@pytest.mark.parametrize(
    ("shape", "storage", "message"),
    [
        ((1, 1, 10**6, 8, 8), {"chunks": (1, 1, 1, 8, 8)}, "250,000 planes"),
        ((1, 1, 10**5, 8, 8), {"chunks": (1, 1, 1, 8, 8)}, "50,000 slices"),
        ((1, 1, 3, 10**9, 10**9), {"chunks": (1, 1, 1, 8, 8)}, "500 megapixels"),
        ((1, 1, 3, 8, 8), {"chunks": (1, 1, 1, 10**5, 10**5)}, "bytes a chunk"),
        ((1, 1, 3, 4000, 4000), {"chunks": (1,) * 5}, "chunks a plane"),
        ((1, 1, 3, 8, 8), {"chunks": (1,) * 5, "shards": (1, 1, 10**8, 8, 8)}, "chunks a shard"),
    ],
)
def test_a_size_that_a_zarr_claims_is_checked(tmp_path, shape, storage, message):
    made.ome_zarr(path := tmp_path / "a.zarr", CUBE[0], 3)
    zarr.create_array(path / "0", shape=shape, dtype="u2", overwrite=True, **storage)
    with pytest.raises(fuselab.FuselabError, match=f"over the limit of .*{message}"):
        open_file(path)


@pytest.mark.parametrize("axis", range(5))
@pytest.mark.parametrize(("zarr_format", "storage"), [(2, {}), (3, {"shards": (1, 1, 2, 8, 8)})])
def test_a_zarr_that_holds_next_to_none_of_its_chunks_is_refused(
    tmp_path, axis, zarr_format, storage
):
    made.ome_zarr(path := tmp_path / "a.zarr", CUBE[0], zarr_format)
    storage = storage | {"chunks": (1, 1, 1, 8, 8), "zarr_format": zarr_format}
    shape = [1, 1, 2, 8, 8]
    array = zarr.create_array(path / "0", shape=shape, dtype="u2", overwrite=True, **storage)
    array[:] = 1
    array.resize([*shape[:axis], 90 * shape[axis], *shape[axis + 1 :]])
    assert open_file(path).stacks[0][0][0].load()[:8, :8].all()
    array.resize([*shape[:axis], 2000 * shape[axis], *shape[axis + 1 :]])
    stored = len(chunk_files(path / "0"))
    with pytest.raises(fuselab.FuselabError, match=f"only {stored} of the {2 * stored},000 chunks"):
        open_file(path)


@pytest.mark.parametrize("loss", ["chunk", "emptied", "store"])
@pytest.mark.parametrize(
    ("zarr_format", "storage"), [(2, {}), (3, {}), (3, {"shards": (1, 1, 2, 6, 8)})]
)
def test_a_lost_chunk_is_an_error_and_an_unwritten_one_is_filled(
    tmp_path, zarr_format, storage, loss
):
    image = CUBE[0].copy()
    image[0, 0, :3] = 7  # zarr writes no chunk that holds only the fill value
    made.ome_zarr(path := tmp_path / "a.zarr", image, zarr_format, fill_value=7, **storage)
    chunks = chunk_files(path / "0")
    assert len(chunks) == (7 if storage else 13)
    np.testing.assert_array_equal(planes(path), image)
    last = open_file(path).stacks[1][1][3]
    if loss == "store":
        shutil.rmtree(path)
    elif loss == "chunk":
        chunks[-1].unlink()
    else:
        chunks[-1].write_bytes(b"")
    with pytest.raises(fuselab.FuselabError, match=r"a\.zarr"):
        last.load()


def test_chunks_that_vanish_between_two_looks_at_a_position_are_noticed(tmp_path):
    made.ome_zarr(path := tmp_path / "a.zarr", CUBE[0], 2)
    contents = open_ome_zarr(path)
    contents.at(0)
    chunk_files(path / "0")[0].unlink()
    with pytest.raises(fuselab.FuselabError, match=r"a\.zarr: some of its chunks vanished"):
        contents.at(0)


@pytest.mark.parametrize("version", ["0.4", "0.5", "0.6"])
def test_each_version_of_ome_zarr_keeps_scale_and_translation(tmp_path, version):
    image = ngff_zarr.to_ngff_image(
        CUBE[0, 0, 0],
        dims="zyx",
        scale={"z": 2, "y": 500, "x": 250},
        translation={"z": 0, "y": -3000, "x": 7000},
        axes_units={"z": "micrometer", "y": "nanometer", "x": "nanometer"},
    )
    path = tmp_path / "a.zarr"
    ngff_zarr.to_ome_zarr(path, ngff_zarr.to_multiscales(image, []), version=version)
    np.testing.assert_array_equal(planes(path)[0, 0], CUBE[0, 0, 0])
    found = open_file(path).calibration
    assert (found.pixel_size, found.z_step, found.origin) == ((0.25, 0.5), 2, (7, -3))


def test_a_change_to_a_whole_pyramid_follows_that_of_its_level(tmp_path):
    made.ome_zarr(path := tmp_path / "a.zarr", CUBE[0], 2)
    notes = json.loads((path / ".zattrs").read_text())
    (pyramid,) = notes["multiscales"]
    shift = {"type": "translation", "translation": [0, 0, 0, 1000, 2000]}
    pyramid["datasets"][0]["coordinateTransformations"].append(shift)
    pyramid["coordinateTransformations"] = [{"type": "scale", "scale": [1, 1, 1, 2, 2]}, shift]
    notes["omero"]["channels"] = [{"label": "GFP"}, {"label": "Cy5"}]
    (path / ".zattrs").write_text(json.dumps(notes))
    found = open_file(path).calibration
    assert (found.pixel_size, found.origin) == ((0.5, 0.5), (6, 3))
    assert found.channel_names == ("GFP", "Cy5")


@pytest.mark.parametrize("names", [["late", "early/a"], ["2", "0"], None])
def test_a_collection_has_the_series_that_it_lists_or_else_the_numbered_ones(tmp_path, names):
    root = zarr.create_group(path := tmp_path / "a.zarr", zarr_format=2)
    root.attrs["bioformats2raw.layout"] = 3
    root.create_group("OME").attrs.update({"series": names} if names else {})
    for name, pixels in zip(names or "01", CUBE, strict=False):
        made.ome_zarr(path / name, pixels, 2)
    assert open_file(path).positions == 2
    for position in range(2):
        np.testing.assert_array_equal(planes(path, position), CUBE[position])


@pytest.mark.parametrize(("unit", "seconds"), [("µs", 5e-4), ("ds", 50), ("d", 500 * 86400)])
def test_each_ome_value_has_a_unit_of_its_own(tmp_path, unit, seconds):
    place = {"PositionX": 2, "PositionXUnit": "mm", "PositionY": 3, "PositionYUnit": "µm"}
    notes = {"axes": "TZYX", "TimeIncrement": 500, "TimeIncrementUnit": unit}
    notes["Plane"] = {name: [value] * 8 for name, value in place.items()}
    path = tmp_path / "a.ome.tif"
    tifffile.imwrite(path, CUBE[0, :, 0], photometric="minisblack", metadata=notes)
    found = open_file(path).calibration
    assert (found.origin, found.interval) == ((2000, 3), pytest.approx(seconds))


def test_a_real_nd2_file(data):
    path = data / "microscope" / "cluster.nd2"
    found = open_file(path).calibration
    with nd2.ND2File(path) as file:
        np.testing.assert_array_equal(planes(path), file.asarray().swapaxes(1, 2), strict=True)
        assert (*found.pixel_size, found.z_step) == file.voxel_size()
        assert found.channel_names == tuple(c.channel.name for c in file.metadata.channels)
        # It was recorded with no delay, so it states no period.
        first, last = (file.frame_metadata(n).channels[0].time.relativeTimeMs for n in (0, 20))
        assert found.interval == pytest.approx((last - first) / 2 / 1000)


def test_a_real_czi_file(data):
    path = data / "microscope" / "two-scenes.czi"
    found = open_file(path).calibration
    with czifile.CziFile(path) as file:
        expected = np.array([block.data().squeeze() for block in file.subblocks()])
        scaling = tifffile.xml2dict(file.metadata())["ImageDocument"]["Metadata"]["Scaling"][
            "Items"
        ]
    ours = np.concatenate([planes(path, n)[0, 0] for n in (0, 1)])
    np.testing.assert_array_equal(ours, expected, strict=True)
    sizes = [1e6 * distance["Value"] for distance in scaling["Distance"]]
    assert [*found.pixel_size, found.z_step] == pytest.approx(sizes)


def test_a_real_lif_file_that_was_scanned_along_x_and_z(data):
    path = data / "microscope" / "xz-example.lif"
    with liffile.LifFile(path) as file:
        assert open_file(path).positions == len(file.images) == 3
        for position, image in enumerate(file.images):
            axes = "".join(axis for axis in "TCZYX" if axis in image.dims)
            expected = np.einsum(f"{''.join(image.dims)}->{axes}", image.asarray())
            np.testing.assert_array_equal(planes(path, position).squeeze(), expected, strict=True)
            found = open_file(path, position=position).calibration
            steps = [1e6 * np.diff(image.coords[axis]).mean() for axis in "XZ"]
            assert [found.pixel_size[0], found.z_step] == pytest.approx(steps)
