"""Whole experiments: names that hold several numbers, plates' tables, and mosaics."""

import csv
import json

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import fuselab


def stack(seed, focus=1, count=3, size=(48, 64)):
    random = np.random.default_rng(seed)
    spots = 3e4 * (random.random(size) > 0.99)
    light = [ndimage.gaussian_filter(spots, 1 + abs(z - focus)) + 100 for z in range(count)]
    return random.poisson(light).astype(np.uint16)


def save(folder, template, volume, **options):
    for z, plane in enumerate(volume, start=1):
        path = folder / template.format(z=z)
        path.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(path, plane, **options)


def rows(folder):
    return list(csv.DictReader((folder / "results.csv").read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    "template", ["cellsz{{z}}c{c}.tif", "C{c}-slice_{{z}}.tif", "a w{c} Z{{z:03}} x.tif"]
)
def test_names_that_say_which_number_is_z_keep_their_channels_apart(tmp_path, cli, template):
    for channel in 1, 2:
        save(tmp_path / "in", template.format(c=channel), stack(channel))
    assert cli("stack", tmp_path / "in", "-o", tmp_path / "a.tif").code == 0
    expected = [fuselab.fuse_stack(stack(channel)).image for channel in (1, 2)]
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize("batch", [[], ["--batch"]])
@pytest.mark.parametrize("parts", [("1", "2"), ("DAPI", "GFP")])
def test_names_that_do_not_are_refused_with_a_pattern_that_works(tmp_path, cli, batch, parts):
    for seed, part in enumerate(parts):
        save(tmp_path / "all/in", f"img_{part}_{{z}}.tif", stack(seed))
    given = tmp_path / ("all" if batch else "all/in")
    refused = cli("stack", *batch, given, "-o", tmp_path / ("out" if batch else "a.tif"))
    assert refused.code == 1
    pattern = refused.err.split('--pattern "')[1].split('"')[0]
    cli("stack", "--batch", tmp_path / "all/in", "--pattern", pattern, "-o", tmp_path / "apart")
    made = tifffile.imread(tmp_path / "apart" / f"{parts[1]}.tif")
    np.testing.assert_array_equal(made, fuselab.fuse_stack(stack(1)).image)


def test_a_clocks_digits_are_no_second_axis(tmp_path):
    for time, plane in zip(("10-58", "11-07", "11-58", "12-07"), stack(0, count=4), strict=True):
        tifffile.imwrite(tmp_path / f"shot 09-{time}.tif", plane)
    assert len(fuselab.fuse_stack(tmp_path).transforms) == 4


def test_a_mask_among_the_slices_is_left_out_and_named(tmp_path):
    volume = (stack(0) // 32).astype(np.uint8)
    for z, plane in enumerate(volume):
        fuselab.write(tmp_path / f"slice{z}.png", plane)
    expected = fuselab.fuse_stack(tmp_path).image
    fuselab.write(tmp_path / "mask.png", 255 * np.uint8(volume[1] > 9))
    with pytest.warns(fuselab.FuselabWarning, match=r"mask\.png: not used"):
        np.testing.assert_array_equal(fuselab.fuse_stack(tmp_path).image, expected)


def test_an_in_cell_plate_gives_a_result_and_a_row_for_each_field(tmp_path, cli):
    scale = {"resolution": (1e4 / 0.65,) * 2, "resolutionunit": "CENTIMETER"}
    for well, focus in ("B - 02", 1), ("C - 11", 2):
        for seed, dye in enumerate(("Cy3 - Cy3", "DAPI - DAPI")):
            name = f"{well}(fld 3 wv {dye} z {{z:02}}).tif"
            save(tmp_path / "plate", name, stack(seed, focus), **scale)
        tifffile.imwrite(tmp_path / f"plate/{well}(fld 3 wv TL - DIC).tif", stack(5)[0], **scale)
    for _ in range(2):  # a rerun must list the finished fields too
        assert cli("stack", "--batch", tmp_path / "plate", "-o", tmp_path / "out").code == 0
        shown = ("result", "well", "field", "best_slice", "focus_at_end")
        assert [[row[name] for name in shown] for row in rows(tmp_path / "out")] == [
            ["B02_fld3.tif", "B02", "fld3", "1", "no"],
            ["C11_fld3.tif", "C11", "fld3", "2", "yes"],
        ]
    with tifffile.TiffFile(tmp_path / "out/B02_fld3.tif") as tiff:
        assert tiff.imagej_metadata["Labels"] == ["Cy3 - Cy3", "DAPI - DAPI", "TL - DIC"]
        assert 1 / tiff.pages[0].resolution[0] == pytest.approx(0.65)
        np.testing.assert_array_equal(tiff.asarray()[2], stack(5)[0])


def metamorph(name, z):
    numbers = {"spatial-calibration-x": 0.5, "spatial-calibration-y": 0.5, "z-position": z}
    numbers |= {"stage-position-x": 8000, "stage-position-y": -40}
    props = [("float", *item) for item in numbers.items()]
    props += [("string", "spatial-calibration-units", "um"), ("string", "_IllumSetting_", name)]
    props += [("bool", "spatial-calibration-state", "on")]
    inner = "".join('<prop type="{}" id="{}" value="{}"/>'.format(*prop) for prop in props)
    described = '<prop id="Description" type="string" value=""/>'
    text = f"<MetaData>{described}<PlaneInfo>{inner}</PlaneInfo></MetaData>"
    return {"description": text, "software": "MetaSeries", "metadata": None}


def test_an_imagexpress_field_keeps_its_light_its_calibration_and_a_lone_projection(tmp_path, cli):
    fading = (stack(0) * np.array([1, 0.7, 0.5])[:, None, None]).astype(np.uint16)
    for z, plane in enumerate(fading):
        save(tmp_path / "p", f"ZStep_{z + 1}/a_E08_s1_w1.tif", [plane], **metamorph("DAPI", 4 * z))
    for channel, name in (1, "DAPI"), (2, "FITC"):
        save(tmp_path / "p", f"a_E08_s1_w{channel}.tif", stack(4)[:1], **metamorph(name, 0))
    outputs = ("-o", tmp_path / "out", "--format", "ome.tif", "--height", "height.tif")
    assert cli("stack", "--batch", tmp_path / "p", *outputs).code == 0
    with tifffile.TiffFile(tmp_path / "out/a_E08_s1.ome.tif") as tiff:
        image = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]
        np.testing.assert_array_equal(
            tiff.asarray(), [fuselab.fuse_stack(fading).image, stack(4)[0]]
        )
    assert [channel["Name"] for channel in image["Pixels"]["Channel"]] == ["DAPI", "FITC"]
    assert image["Pixels"]["PhysicalSizeX"] == 0.5
    made = json.loads(image["Description"])
    assert (made["fuselab"], made["settings"]["method"]) == (fuselab.__version__, "adaptive")
    assert [(row["x_um"], row["y_um"]) for row in rows(tmp_path / "out")] == [("8000.0", "-40.0")]


@pytest.mark.filterwarnings("ignore::fuselab.FuselabWarning")
@pytest.mark.parametrize("batch", [False, True])
def test_a_mosaics_tiles_keep_one_size_and_their_places(tmp_path, cli, batch):
    (tmp_path / "in").mkdir()
    places = [(100, 50), (128, 50), (100, 71), (9000, 0)]
    with tifffile.TiffWriter(tmp_path / "in/m.ome.tif") as tiff:
        for seed, (x, y) in enumerate(places):
            notes = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
            notes["Plane"] = {"PositionX": [x] * 3, "PositionY": [y] * 3}
            tiff.write(stack(seed), photometric="minisblack", metadata=notes)
    out = tmp_path / "out"
    if batch:
        cli("stack", "--batch", tmp_path / "in", "-o", out, "--format", "ome.tif")
    else:
        cli("stack", tmp_path / "in/m.ome.tif", "-o", out / "m.ome.tif")
    assert (out / "TileConfiguration.txt").read_text().splitlines() == [
        "dim = 2",
        "",
        "m-p0.ome.tif; ; (0.00, 0.00)",
        "m-p1.ome.tif; ; (56.00, 0.00)",
        "m-p2.ome.tif; ; (0.00, 42.00)",
    ]
    for number, (x, y) in enumerate(places):
        with tifffile.TiffFile(out / f"m-p{number}.ome.tif") as tiff:
            plane = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]["Plane"]
            assert (tiff.pages[0].shape, plane["PositionX"], plane["PositionY"]) == ((48, 64), x, y)
