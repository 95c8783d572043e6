"""``fuselab thermal`` on what thermal cameras and drones really save."""

import json
import warnings
from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio
from rasterio import Affine

import fuselab
from damaged.thermal import counts_of, dji, flir
from fuselab._io.card import pair_card

GRAY = np.full((120, 160, 3), 60, np.uint8)
CELSIUS = np.full((30, 40), 20, np.float32)
CELSIUS[10:14, 20:24] = 62


def hot_centre(image):
    values = np.nan_to_num(image if image.ndim == 2 else image[..., 1]).astype(float)
    return np.argwhere(values > (values.max() + np.median(values)) / 2).mean(axis=0)


def geotiff(name, pixels, transform, crs="EPSG:32632", point=False, **options):
    bands = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    count, height, width = bands.shape
    with rasterio.open(
        name, "w", "GTiff", width, height, count, crs, transform, bands.dtype, **options
    ) as file:
        file.update_tags(AREA_OR_POINT="Point" if point else "Area")
        file.write(bands)


@pytest.fixture
def camera(cli):
    """The hot square's centre lies at row 52.5 and column 89.5 of the photo."""
    Path("a.jpg").write_bytes(flir(counts_of(CELSIUS), GRAY, alignment=(2, 6, -1)))
    fuselab.write("gray.png", GRAY)


def test_one_file_gives_a_picture_and_its_temperatures(cli, camera):
    outcome = cli("thermal", "a.jpg", "-o", "out.png", "--temperatures", "c.tif")
    assert (outcome.code, outcome.err) == (0, "")
    celsius = fuselab.read("c.tif")
    assert hot_centre(fuselab.read("out.png")) == pytest.approx([52.5, 89.5], abs=0.6)
    assert hot_centre(celsius) == pytest.approx([52.5, 89.5])
    assert np.unique(celsius[29:89, 46:126]) == pytest.approx([20, 62], abs=0.01)
    assert np.isfinite(celsius).sum() == 60 * 80
    assert np.array_equal(fuselab.fuse_thermal("a.jpg").celsius, celsius, equal_nan=True)


def test_a_rig_and_points_made_for_the_picture_still_work(cli, camera):
    sizes = {"ir": {"width": 80, "height": 60}, "visible": {"width": 160, "height": 120}}
    matrix = [[1, 0, 10], [0, 1, 20], [0, 0, 1]]
    Path("rig.json").write_text(json.dumps({"version": 1, **sizes, "matrix": matrix}))
    rows = [f"{x},{y},{x + 10},{y + 20}" for x in (2, 75) for y in (3, 55)]
    Path("points.csv").write_text("\n".join(["ir_x,ir_y,visible_x,visible_y", *rows]))
    for option in {"transform": "rig.json"}, {"points": "points.csv"}:
        result = fuselab.fuse_thermal("a.jpg", "gray.png", **option)
        assert hot_centre(result.celsius) == pytest.approx([43.5, 53.5])


def test_options_that_describe_the_picture_do_not_spoil_the_counts(cli, camera):
    plain = fuselab.fuse_thermal("a.jpg").image
    assert np.array_equal(fuselab.fuse_thermal("a.jpg", polarity="black-hot").image, plain)
    options = {"colour_from": "ir", "align": "none"}
    of_picture = fuselab.fuse_thermal(fuselab.read("a.jpg"), GRAY, **options).image
    assert np.array_equal(fuselab.fuse_thermal("a.jpg", GRAY, **options).image, of_picture)


def test_scoring_takes_the_counts_where_they_were_fused(cli, camera):
    fused = GRAY.copy()
    fused[49:57, 86:94] = 180
    assert fuselab.score(fused, ir="a.jpg", percentile=99.8, metrics="tbc")["tbc"] > 1.5
    for folder, source in {"ir": "a.jpg", "vi": "gray.png"}.items():
        Path("set", folder).mkdir(parents=True)
        Path(source).rename(Path("set", folder, "1" + Path(source).suffix))
    assert cli("bench", "set", "-o", "out", "--metrics", "en,tbc").code == 0


@pytest.mark.usefixtures("no_dji_program")
def test_temperatures_that_a_file_lacks_are_refused(cli, camera):
    Path("d.jpg").write_bytes(dji(counts_of(cv2.resize(CELSIUS, (160, 120)))))
    both = "gray.png", "-o", "out.png"
    cli("thermal", "d.jpg", *both, "--temperatures", "c.tif").refused("uv tool install")
    cli("thermal", "gray.png", *both, "--temperatures", "c.tif").refused("no temperatures")
    cli("thermal", "a.jpg", *both, "--temperatures", "c.png").refused("only TIFF")
    cli("thermal", "gray.png", "-o", "out.png").refused("no photo", "visible image")
    cli("thermal", "d.jpg", *both, "--above", "40").refused("values run from", "uv tool install")
    assert not Path("out.png").exists()


def test_each_setting_counts_for_resuming(cli, camera):
    Path("card").mkdir()
    Path("a.jpg").rename("card/FLIR0001.jpg")
    command = ["thermal", "card", "-o", "out", "--method", "overlay"]
    for more in (
        "--palette=turbo",
        "--range 10 70",
        "--colour-bar",
        "--above=30",
        "--emissivity=0.8",
        "--temperatures=degrees",
    ):
        command += more.split()
        assert "1 fused" in cli(*command).err
        assert "1 already finished" in cli(*command).err
    assert np.nanmax(fuselab.read("degrees/FLIR0001.tif")) > 65


@pytest.mark.parametrize("point", [False, True])
def test_georeferenced_files_are_placed_by_the_ground(cli, point):
    ground = Affine(0.1, 0, 500000, 0, -0.1, 5400000)
    heat = np.where(np.arange(40) < 5, np.float32(-10000), CELSIUS)
    geotiff("ir.tif", heat, Affine(0.2, 0, 500003, 0, -0.2, 5399998), point=point, nodata=-10000)
    geotiff("visible.tif", GRAY, ground)
    outcome = cli("thermal", "ir.tif", "visible.tif", "-o", "out.tif", "--temperatures", "c.tif")
    assert (outcome.code, outcome.err) == (0, "")
    for name in "out.tif", "c.tif":
        with rasterio.open(name) as file:
            assert (file.transform, file.crs) == (ground, "EPSG:32632")
        assert hot_centre(fuselab.read(name)) == pytest.approx([43.5, 73.5], abs=0.6)
    assert np.array_equal(fuselab.read("out.tif")[:, :38], GRAY[:, :38])
    assert np.isnan(fuselab.read("c.tif")[:, :40]).all()
    assert "position on the ground" in cli("thermal", "ir.tif", "visible.tif", "-o", "a.png").err


def test_a_coordinate_system_keeps_names_that_are_not_ascii(cli):
    own = rasterio.CRS.from_proj4("+proj=tmerc +lon_0=8.5 +a=6377000 +rf=299 +units=m")
    named = own.to_wkt().replace("unknown", "Gauß-Krüger Süd", 1).replace("unknown", "Hütte", 1)
    geotiff("ir.tif", CELSIUS, Affine(0.4, 0, 5000, 0, -0.4, 5400000), named)
    assert cli("thermal", "ir.tif", "-o", "out.tif").code == 0
    with rasterio.open("ir.tif") as source, rasterio.open("out.tif") as result:
        assert "Hütte" in result.crs.to_wkt()
        assert result.crs.to_wkt() == source.crs.to_wkt()


def test_positions_that_cannot_be_used_are_named(cli):
    geotiff("ir.tif", CELSIUS, Affine(0.4, 0, 500000, 0, -0.4, 5400000))
    geotiff("far.tif", GRAY, Affine(0.1, 0, 600000, 0, -0.1, 5400000))
    geotiff("zone.tif", GRAY, Affine(0.1, 0, 500000, 0, -0.1, 5400000), "EPSG:32633")
    cli("thermal", "ir.tif", "far.tif", "-o", "a.tif").refused("outside the visible")
    assert "coordinate system" in cli("thermal", "ir.tif", "zone.tif", "-o", "a.tif").err


@pytest.mark.parametrize("point", [False, True])
@pytest.mark.parametrize("turn", [0, 0.1])
def test_the_thermal_files_position_serves_if_only_it_has_one(cli, camera, turn, point):
    geotiff("ir.tif", CELSIUS, Affine(0.4, turn, 500000, turn, -0.4, 5400000), point=point)
    assert cli("thermal", "ir.tif", "gray.png", "-o", "out.tif", "--align", "none").code == 0
    with rasterio.open("ir.tif") as source, rasterio.open("out.tif") as result:
        assert result.crs == source.crs
        expected = source.transform @ Affine.scale(40 / 160)
        assert tuple(result.transform) == pytest.approx(tuple(expected), abs=1e-6, rel=0)


def test_gps_and_xmp_come_from_the_thermal_file_if_only_it_has_them(cli, camera, exiftool):
    exiftool("a.jpg", "-GPSLatitude*=48.5", "-GPSLongitude*=9", "-XMP:Rating=3")
    cli("thermal", "a.jpg", "gray.png", "-o", "out.jpg", "--align", "none")
    tags = exiftool("out.jpg")
    assert (tags["EXIF:GPSLatitude"], tags["XMP:Rating"]) == (48.5, 3)
    exiftool("gray.png", "-GPSLatitude*=12", "-GPSLongitude*=9")
    cli("thermal", "a.jpg", "gray.png", "-o", "own.jpg", "--align", "none")
    assert exiftool("own.jpg")["EXIF:GPSLatitude"] == 12


def test_a_card_pairs_by_number_and_time(cli, exiftool):
    pairs = [
        ("DJI_20260101100000_0001_T.JPG", "DJI_20260101095959_0001_W.JPG"),
        ("DJI_20260101113000_0001_T_point1.JPG", "DJI_20260101113001_0001_V_point1.JPG"),
        ("DJI_0011_T.JPG", "DJI_0012_W.JPG"),
        ("IRX_0050.JPG", "MAX_0050.JPG"),
    ]
    lone = ["DJI_20260101100002_0002_T.JPG", "DJI_20260101100003_0003_W.JPG"]
    for name in [*sum(pairs, ()), *lone, "DJI_20260101100000_0001_Z.JPG"]:
        fuselab.write(f"card/{name}", GRAY)
    for name in pairs[2]:
        exiftool(f"card/{name}", "-DateTimeOriginal=2026:01:02 09:00:00")
    with pytest.warns(fuselab.FuselabWarning, match="0001_Z.JPG: not used"):
        pairing = pair_card(Path("card"))
    assert {(ir.name, visible.name) for ir, visible in pairing.files.values()} == set(pairs)
    assert [Path(line.partition(":")[0]).name for line in pairing.problems] == lone


def test_a_renamed_dji_file_is_known_by_its_counts(cli):
    fuselab.write("card/photo-7.jpg", GRAY)
    Path("card/roof-7.jpg").write_bytes(dji(np.zeros((128, 160))))
    assert pair_card(Path("card")).files == {
        "roof-7": (Path("card/roof-7.jpg"), Path("card/photo-7.jpg"))
    }


def test_a_doubtful_alignment_on_a_card_names_its_shots(cli):
    for number in 1, 2:
        fuselab.write(f"card/DJI_000{number}_T.png", GRAY[::4, ::4])
        fuselab.write(f"card/DJI_000{number}_V.png", GRAY)
    said = cli("thermal", "card", "-o", "out").err
    assert "DJI_0001_T.png and 1 more of its size and zoom: the alignment is not confident" in said


def test_a_condition_that_a_picture_cannot_take_is_named(cli, camera):
    outcome = cli("thermal", "gray.png", "gray.png", "-o", "x.png", "--air-temperature", "5")
    outcome.refused("leave out --air-temperature")


def test_a_flight_has_one_rig(cli, data):
    card = data / "awkward/thermal/drone-card"
    outcome = cli("thermal", card, "-o", "out")
    assert (outcome.code, "3 fused" in outcome.err) == (0, True)
    assert cli("thermal", card, "-o", "one", "--save-transform", "rig.json").code == 0
    results = list(Path("out").glob("*.jpg"))
    assert len(results) == 3
    for result in results:
        assert result.read_bytes() == Path("one", result.name).read_bytes()


def test_a_small_sensors_grid_shows_both_targets(cli):
    celsius = np.random.default_rng(0).normal(20, 0.2, (24, 32))
    celsius[5:7, 6:8], celsius[15:18, 22:24] = 35, 33
    np.savetxt("sensor.csv", celsius, "%.2f", ",")
    fuselab.write("dark.png", np.full((240, 320), 40, np.uint8))
    assert cli("thermal", "sensor.csv", "dark.png", "-o", "a.png", "--align", "none").code == 0
    fused = fuselab.read("a.png")
    assert min(fused[60, 70], fused[165, 230]) > fused[200, 50] + 80


@pytest.mark.parametrize("name", ["ortho-nodata.tif", "ortho-nan.tif"])
def test_the_visible_image_shows_where_an_orthomosaic_has_no_data(data, name):
    folder = data / "awkward/thermal"
    result = fuselab.fuse_thermal(folder / name, folder / "visible.jpg", unit="celsius")
    missing, visible = np.isnan(result.celsius), fuselab.read(folder / "visible.jpg")
    assert missing.mean() > 0.02
    assert cv2.absdiff(result.image, visible)[missing].mean() < 1  # salient lessens its noise
    assert result.image[result.celsius > 25].mean() > 220


def test_a_real_flir_file_is_fused_on_its_own_photo(data):
    path = data / "radiometric/flir_example.jpg"
    result, photo = fuselab.fuse_thermal(path), fuselab.read_thermal(path).visible
    assert np.array_equal(result.image[:60], photo[:60])  # where the picture has its logo
    assert np.nanmax(result.celsius) == pytest.approx(62.32, abs=0.1)
    rows, columns = np.nonzero(result.celsius > 50)
    mug = (rows > 300) & (rows < 422) & (columns > 165) & (columns < 312)
    assert mug.mean() > 0.98


def test_a_file_with_no_photo_gives_the_heat_alone(cli):
    Path("a.jpg").write_bytes(flir(counts_of(CELSIUS)))
    outcome = cli("thermal", "a.jpg", "-o", "out.png", "--temperatures", "c.tif")
    assert (outcome.code, outcome.err) == (0, "")
    assert hot_centre(fuselab.read("out.png")) == pytest.approx([11.5, 21.5])
    assert fuselab.read("c.tif") == pytest.approx(CELSIUS, abs=0.01)


def test_temperatures_of_no_unit_are_written_as_they_are_and_celsius_says_so(cli, camera):
    fuselab.write("f.tif", 1.8 * CELSIUS + 32)
    assert cli("thermal", "f.tif", "--temperatures", "bare.tif").code == 0
    assert cli("thermal", "f.tif", "--temperatures", "c.tif", "--unit", "fahrenheit").code == 0
    bare, stated = map(fuselab.read_thermal, ("bare.tif", "c.tif"))
    assert (bare.celsius, bare.counts.min()) == (None, 68)
    assert stated.celsius == pytest.approx(CELSIUS, abs=1e-4)


def test_crop_keeps_what_the_thermal_camera_sees(camera):
    whole, cropped = (fuselab.fuse_thermal("a.jpg", crop=crop) for crop in (False, True))
    assert cropped.celsius.shape == pytest.approx((60, 80), abs=2)
    assert np.isfinite(cropped.celsius).all()
    assert np.array_equal(whole.celsius[cropped.crop], cropped.celsius)


def test_a_mirrored_sensor_is_turned_back(camera):
    fuselab.write("mirrored.tif", CELSIUS[:, ::-1])
    options = {"align": "none", "unit": "celsius", "mirror": True}
    result = fuselab.fuse_thermal("mirrored.tif", "gray.png", **options)
    assert hot_centre(result.celsius) == pytest.approx([47.5, 87.5])


@pytest.mark.parametrize("method", ["salient", "overlay", "detail"])
def test_a_lens_moves_the_heat_outwards(method):
    """The spot is 25 of 50 pixels from the middle, so it moves out by a quarter of the 20%."""
    heat, matrix = np.full((61, 81), 20, np.float32), [[2, 0, 20], [0, 2, 20], [0, 0, 1]]
    heat[43:48, 58:63] = 60
    options = {"transform": matrix, "lens": 0.2, "unit": "celsius", "method": method}
    result = fuselab.fuse_thermal(heat, np.full((160, 200, 3), 60, np.uint8), **options)
    expected = [20 + 2 * (30 + 15 * 1.05), 20 + 2 * (40 + 20 * 1.05)]
    assert hot_centre(result.celsius) == pytest.approx(expected, abs=0.4)
    assert hot_centre(result.image) == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize("lens", [-0.25, 0.5])
def test_any_lens_of_a_rig_file_goes_with_a_matrix_of_any_type(lens):
    matrix = ((4, 0, 1.5), (0, 4, 1.5), (0, 0, 1))
    assert fuselab.fuse_thermal(CELSIUS, GRAY, transform=matrix, lens=lens).lens == lens


@pytest.mark.parametrize("lens", [-0.26, 0.51, np.nan])
def test_a_lens_that_no_rig_file_could_hold_is_refused(lens):
    with pytest.raises(fuselab.FuselabError, match=r"from -0\.25 to 0\.5"):
        fuselab.fuse_thermal(CELSIUS, GRAY, transform=np.diag([4, 4, 1]), lens=lens)


@pytest.mark.parametrize("transform", [None, "rig.json"])
def test_a_lens_needs_a_matrix(transform):
    with pytest.raises(fuselab.FuselabError, match="belongs with a matrix"):
        fuselab.fuse_thermal(CELSIUS, GRAY, transform=transform, lens=0.1)


@pytest.mark.parametrize("align", ["none", None])
def test_a_zoomed_flir_picture_lies_on_its_photo(data, align):
    """The warm contactor is the box at columns 890 to 1080 and rows 1195 to 1370 of the photo."""
    celsius = fuselab.fuse_thermal(data / "radiometric/t640-zoomed.jpg", align=align).celsius
    rows, columns = np.nonzero(celsius[1000:1500, 850:1300] > 50)
    assert 1195 < np.median(rows) + 1000 < 1370
    assert 890 < np.median(columns) + 850 < 1080


@pytest.mark.parametrize("kind", ["irx-tiff", "thrm"])
def test_a_card_gives_one_result_for_each_shot(data, kind):
    card = data / f"awkward/thermal/card-{kind}/card"
    with warnings.catch_warnings(action="ignore"):
        pairing = pair_card(card)
    shots = [
        file for file in card.iterdir() if file.stem.endswith("THRM") or file.suffix == ".TIFF"
    ]
    assert shots
    assert ({ir for ir, _ in pairing.files.values()}, pairing.problems) == (set(shots), [])


def test_files_that_only_their_sizes_tell_apart_are_paired(data):
    ((ir, visible),) = pair_card(data / "rigs/wall").files.values()
    assert fuselab.read(ir).shape[1] < fuselab.read(visible).shape[1]
