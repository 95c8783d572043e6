"""ND2, CZI, LIF and OME-Zarr: files of our own with known pixels, and real ones."""

import json
import sys

import czifile
import liffile
import nd2
import numpy as np
import pytest
import zarr

import fuselab
from damaged import microscopes as made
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
        *((made.czi, {"compression": number}) for number in (0, 5, 6)),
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
    [made.czi(RGB), made.czi(RGB, compression=5), made.lif(RGB), made.lif(RGB, order="TCYZX")],
    ids=["czi", "zstd", "lif", "scattered"],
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


def test_a_real_nd2_file(data):
    path = data / "microscope" / "cluster.nd2"
    found = open_file(path).calibration
    with nd2.ND2File(path) as file:
        np.testing.assert_array_equal(planes(path), file.asarray().swapaxes(1, 2), strict=True)
        assert (*found.pixel_size, found.z_step) == file.voxel_size()
        assert found.channel_names == tuple(c.channel.name for c in file.metadata.channels)


def test_a_real_czi_file(data):
    path = data / "microscope" / "two-scenes.czi"
    found = open_file(path).calibration
    with czifile.CziFile(path) as file:
        expected = file.asarray().squeeze()
        scaling = file.metadata(raw=False)["ImageDocument"]["Metadata"]["Scaling"]["Items"]
    np.testing.assert_array_equal([planes(path, n)[0, 0] for n in (0, 1)], expected, strict=True)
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
