"""What ``read_thermal`` makes of radiometric JPEGs, grids and TIFFs."""

import csv
import subprocess

import cv2
import numpy as np
import pytest
import rasterio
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


def extent(values):
    return [np.nanmin(values), np.nanmean(values), np.nanmax(values)]


def test_real_files_at_short_range_have_nearly_the_temperatures_that_flyr_gives(data):
    """That reader passes the air twice, each time for half of the distance."""
    rows = list(csv.DictReader((data / "radiometric/celsius.csv").read_text().splitlines()))
    near = [row for row in rows if row["file"] != "tower.jpg"]
    assert len(near) == 4
    for row in near:
        celsius = read_thermal(data / "radiometric" / row["file"]).celsius
        assert celsius.shape == (int(row["height"]), int(row["width"]))
        expected = [float(row[name]) for name in ("min", "mean", "max")]
        assert extent(celsius) == pytest.approx(expected, abs=0.25)


def test_the_air_is_passed_once(data):
    thermal = read_thermal(data / "radiometric/zenmuse_xtr.jpg")
    assert thermal.conditions["distance"] == 20
    assert extent(thermal.celsius)[::2] == pytest.approx([16.26, 59.42], abs=0.02)


def test_a_sky_past_the_cameras_range_is_held_and_marked(data):
    thermal = read_thermal(data / "radiometric/tower.jpg")
    assert thermal.celsius.min() == pytest.approx(-40, abs=0.01)
    assert np.array_equal(thermal.out_of_range, thermal.celsius == thermal.celsius.min())
    assert thermal.out_of_range[0, 0]


def test_an_implausible_setting_is_named_until_it_is_replaced(data):
    path = data / "awkward/thermal/flir-reflected/flir.jpg"
    with pytest.warns(FuselabWarning, match="reflected temperature is set to 298"):
        read_thermal(path)
    assert 15 < np.median(read_thermal(path, reflected_temperature=20).celsius) < 35


@pytest.mark.usefixtures("dji_program")
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("radiometric/DJI_M3T_R.JPG", [25.62, 32.32, 50.64]),
        ("rigs/pole/DJI_20250530123037_0003_T.JPG", [-29.6, 16.36, 72.5]),
    ],
)
def test_djis_temperatures_come_from_its_program(data, name, expected):
    assert extent(read_thermal(data / name).celsius) == pytest.approx(expected, abs=0.1)


@pytest.mark.usefixtures("dji_program")
def test_overrides_reach_djis_program(data):
    thermal = read_thermal(data / "radiometric/DJI_M3T_R.JPG", emissivity=0.7, humidity=80)
    assert (thermal.conditions["emissivity"], thermal.conditions["humidity"]) == (0.7, 80)
    assert thermal.celsius.max() > 55  # it mirrors what is cooler than itself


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
    assert far.max() > near.max() + 0.5


@pytest.mark.parametrize(("air", "humidity"), [(20, 50), (35, 90), (-5, 20)])
def test_the_air_follows_flirs_formula(saved, air, humidity):
    water = (
        humidity / 100 * np.exp(1.5587 + 0.06939 * air - 2.7816e-4 * air**2 + 6.8455e-7 * air**3)
    )
    passed = 1.9 * np.exp(-10 * (0.006569 - 0.002276 * water**0.5))
    passed -= 0.9 * np.exp(-10 * (0.01262 - 0.00667 * water**0.5))
    path = saved(flir(passed * counts_of(CELSIUS) + (1 - passed) * counts_of(air)))
    thermal = read_thermal(path, distance=100, air_temperature=air, humidity=humidity)
    assert thermal.celsius == pytest.approx(CELSIUS, abs=0.01)


@pytest.mark.parametrize(
    "bad",
    [
        {"emissivity": 0},
        {"emissivity": 95},
        {"distance": -1},
        {"distance": np.nan},
        {"humidity": 0.5},
    ],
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


@pytest.mark.usefixtures("no_dji_program")
def test_dji_gives_counts_under_an_enlarged_picture(saved):
    counts = np.arange(128 * 160, dtype=np.uint16).reshape(128, 160)
    path = saved(dji(counts))
    assert np.array_equal(read_thermal(path).counts, counts)
    assert read_thermal(path).celsius is None
    with pytest.raises(FuselabError, match="uv tool install dji-thermal-cli"):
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
    assert read_thermal(saved(text.encode(), "a.csv")).counts.tolist() == [[20.5, 21], [36.5, 22]]


def test_a_tables_numbered_rows_and_columns_are_no_pixels(saved):
    text = ",0,1,2,3\n" + "".join(f"{row},20,21,30,22\n" for row in range(4))
    assert read_thermal(saved(text.encode(), "a.csv")).counts.tolist() == [[20, 21, 30, 22]] * 4


@pytest.mark.parametrize("text", ["\n", "1,2,3\n", "1,2\n3\n", "1,2\n3,x\n"])
def test_what_is_no_grid_is_refused(saved, text):
    with pytest.raises(FuselabError, match=r"a\.csv: (line|holds no grid)"):
        read_thermal(saved(text.encode(), "a.csv"))


@pytest.mark.parametrize(
    ("unit", "values"),
    [("celsius", CELSIUS), ("fahrenheit", 1.8 * CELSIUS + 32), ("kelvin", CELSIUS + 273.15)],
)
def test_bare_values_have_no_unit_until_one_is_given(tmp_path, unit, values):
    tifffile.imwrite(tmp_path / "a.tif", values.astype(np.float32))
    np.savetxt(tmp_path / "a.csv", values, "%.4f", ",")
    for path in tmp_path / "a.tif", tmp_path / "a.csv":
        assert read_thermal(path).celsius is None
        assert read_thermal(path, unit=unit).celsius == pytest.approx(CELSIUS, abs=1e-3)


def test_a_grids_title_may_state_its_unit(saved):
    path = saved("Temperature (°F)\n32,212\n50,68\n".encode(), "a.csv")
    assert read_thermal(path).celsius.tolist() == [[0, 100], [10, 20]]


@pytest.mark.parametrize("rows", [slice(0, 2), slice(-3, None)])
def test_rows_of_telemetry_are_no_pixels(tmp_path, rows):
    counts = counts_of(CELSIUS).astype(np.uint16)
    sent = counts.copy()
    sent[rows] = np.where(np.arange(40) % 7, 0, 51234)
    fuselab.write(tmp_path / "a.tif", sent)
    assert np.array_equal(read_thermal(tmp_path / "a.tif").counts, np.delete(counts, rows, axis=0))


@pytest.mark.parametrize("kind", ["mask", "sparse", "scale", "tfw"])
def test_geotiffs_have_the_values_that_gdal_gives(data, kind):
    path = data / f"awkward/thermal/geotiff-{kind}/ir.tif"
    with rasterio.open(path) as file:
        expected = file.read(1, masked=True).astype(float) * file.scales[0] + file.offsets[0]
    np.testing.assert_allclose(read_thermal(path).counts, expected.filled(np.nan), atol=1e-4)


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
    assert np.array_equal(np.isnan(read_thermal(tmp_path / "a.tif").counts), CELSIUS <= 25)


def test_swapped_bytes_are_named(tmp_path):
    counts = counts_of(CELSIUS).astype(np.uint16)
    fuselab.write(tmp_path / "sound.png", counts)
    fuselab.write(tmp_path / "swapped.png", counts.byteswap())
    assert np.array_equal(read_thermal(tmp_path / "sound.png").counts, counts)
    with pytest.warns(FuselabWarning, match="bytes seem to be swapped"):
        read_thermal(tmp_path / "swapped.png")
