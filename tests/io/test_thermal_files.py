"""What ``read_thermal`` makes of radiometric JPEGs, grids and TIFFs."""

import csv
import subprocess

import cv2
import numpy as np
import pytest
import tifffile

import fuselab
from damaged.thermal import counts_of, dji, flir
from fuselab import FuselabError, FuselabWarning, read_thermal

CELSIUS = 20 + np.add.outer(np.arange(30) / 3, np.arange(40) / 2)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.jpg"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def test_real_files_have_the_temperatures_that_flyr_gives(data):
    rows = list(csv.DictReader((data / "radiometric/celsius.csv").read_text().splitlines()))
    assert len(rows) == 5
    for row in rows:
        celsius = read_thermal(data / "radiometric" / row["file"]).celsius
        assert celsius.shape == (int(row["height"]), int(row["width"]))
        expected = [float(row[name]) for name in ("min", "mean", "max")]
        assert [celsius.min(), celsius.mean(), celsius.max()] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("name", "tag"), [("zenmuse_xtr.jpg", "-RawThermalImage"), ("DJI_M3T_R.JPG", "-ThermalData")]
)
def test_drones_counts_are_those_that_exiftool_extracts(data, exiftool, name, tag):
    path = data / "radiometric" / name
    extracted = subprocess.check_output(["exiftool", "-b", tag, path])[-2 * 640 * 512 :]
    assert np.array_equal(
        read_thermal(path).counts, np.frombuffer(extracted, "<u2").reshape(-1, 640)
    )


def test_a_photo_stored_as_ycbcr_has_a_blue_sky(data):
    red, green, blue = read_thermal(data / "radiometric/tower.jpg").visible[30, 30].tolist()
    assert red < green < blue


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("encoding", ["swapped PNG", "PNG", "plain"])
def test_every_encoding_gives_the_temperatures(saved, encoding, order):
    path = saved(flir(counts_of(CELSIUS), encoding=encoding, order=order))
    assert read_thermal(path).celsius == pytest.approx(CELSIUS, abs=0.01)
    assert fuselab.read(path).shape == (60, 80, 3)


def test_overrides_undo_a_shiny_surface_and_the_air(saved):
    path = saved(flir(0.6 * counts_of(CELSIUS) + 0.4 * counts_of(-10)))
    near = read_thermal(path, emissivity=0.6, reflected_temperature=-10).celsius
    assert near == pytest.approx(CELSIUS, abs=0.02)
    far = read_thermal(path, emissivity=0.6, reflected_temperature=-10, distance=100).celsius
    assert far.max() > near.max() + 1


@pytest.mark.parametrize(
    "bad", [{"emissivity": 0}, {"emissivity": 95}, {"distance": -1}, {"distance": np.nan}]
)
def test_impossible_overrides_are_refused(saved, bad):
    with pytest.raises(FuselabError, match=next(iter(bad))):
        read_thermal(saved(flir(counts_of(CELSIUS))), **bad)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_stored_alignment_turns_with_the_pixels(saved, orientation):
    celsius, photo = np.full((30, 40), 20.0), np.zeros((120, 160, 3), np.uint8)
    celsius[5, 8] = 90
    photo[37:43, 60:66] = 255  # 2 photo pixels to a count, and the centres 6 and -1 apart
    path = saved(flir(counts_of(celsius), photo, alignment=(2, 6, -1), orientation=orientation))
    thermal = read_thermal(path)
    hot = (*cv2.minMaxLoc(thermal.celsius)[3], 1)
    bright = np.argwhere(thermal.visible[..., 1] > 128).mean(axis=0)[::-1]
    assert (thermal.transform @ hot)[:2] == pytest.approx(bright, abs=0.01)


def test_dji_gives_counts_under_an_enlarged_picture(saved):
    counts = np.arange(128 * 160, dtype=np.uint16).reshape(128, 160)
    path = saved(dji(counts))
    assert np.array_equal(read_thermal(path).counts, counts)
    assert read_thermal(path).celsius is None
    with pytest.raises(FuselabError, match="no FLIR calibration"):
        read_thermal(path, emissivity=0.9)


@pytest.mark.parametrize(
    "text",
    [
        "20.5,21\n36.5,22\n",
        "\ufeff20,5;21;\r\n36,5;22;\r\n",
        "File:,a.jpg\n\nFrame 1,20.5,21\n,36.5,22\n",
        "20.5 21\n36.5 22",
    ],
)
def test_grids_as_programs_save_them(saved, text):
    assert read_thermal(saved(text.encode(), "a.csv")).celsius.tolist() == [[20.5, 21], [36.5, 22]]


def test_a_tables_numbered_rows_and_columns_are_no_pixels(saved):
    text = ",0,1,2,3\n" + "".join(f"{row},20,21,30,22\n" for row in range(4))
    assert read_thermal(saved(text.encode(), "a.csv")).celsius.tolist() == [[20, 21, 30, 22]] * 4


@pytest.mark.parametrize("text", ["\n", "1,2,3\n", "1,2\n3\n", "1,2\n3,x\n"])
def test_what_is_no_grid_is_refused(saved, text):
    with pytest.raises(FuselabError, match=r"a\.csv: (line|holds no grid)"):
        read_thermal(saved(text.encode(), "a.csv"))


@pytest.mark.parametrize("values", [CELSIUS / 100, CELSIUS + 273.15, counts_of(CELSIUS)])
def test_levels_kelvins_and_counts_are_not_taken_for_degrees(tmp_path, values):
    tifffile.imwrite(tmp_path / "a.tif", values.astype(np.float32))
    assert read_thermal(tmp_path / "a.tif").celsius is None


@pytest.mark.parametrize(
    ("dtype", "value", "text"),
    [("f4", -9999.9, "-9999.9"), ("f4", np.finfo("f4").min, "-3.40282e+38"), ("u2", 0, "0")],
)
def test_the_no_data_value_becomes_nan(tmp_path, dtype, value, text):
    pixels = CELSIUS.astype(dtype)
    pixels[:4] = value
    tifffile.imwrite(tmp_path / "a.tif", pixels, extratags=[(42113, "s", 0, text)])
    assert np.array_equal(np.isnan(read_thermal(tmp_path / "a.tif").counts), pixels == pixels[0, 0])


def test_transparent_pixels_hold_no_data(tmp_path):
    pixels = np.dstack([CELSIUS, CELSIUS > 25]).astype(np.float32)
    options = {"photometric": "minisblack", "planarconfig": "contig", "extrasamples": [2]}
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    assert np.array_equal(np.isnan(read_thermal(tmp_path / "a.tif").celsius), CELSIUS <= 25)


def test_swapped_bytes_are_named(tmp_path):
    counts = counts_of(CELSIUS).astype(np.uint16)
    fuselab.write(tmp_path / "sound.png", counts)
    fuselab.write(tmp_path / "swapped.png", counts.byteswap())
    assert np.array_equal(read_thermal(tmp_path / "sound.png").counts, counts)
    with pytest.warns(FuselabWarning, match="bytes seem to be swapped"):
        read_thermal(tmp_path / "swapped.png")
