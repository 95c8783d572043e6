"""What a batch of specimens and a thermal card leave behind, as release 3 first wrote it."""

import csv
import json
import os
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
import tifffile

import fuselab
from damaged.thermal import counts_of, flir
from fuselab._thermal.report.page import Report
from fuselab._thermal.report.shot import Shot

STORED = Path(__file__).with_name("stored")
CELSIUS = 10 + np.add.outer(np.arange(30) / 2, np.arange(40) / 10)


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "1")


def assert_has_the_cells_of(sample, content):
    """A later release may add columns."""
    assert content.startswith(b"\xef\xbb\xbf")
    old, new = (
        list(csv.DictReader(table.decode("utf-8-sig").splitlines()))
        for table in ((STORED / sample).read_bytes(), content)
    )
    assert [{name: row[name] for name in old[0]} for row in new] == old


def test_a_plates_table_keeps_its_columns_and_their_meaning(cli):
    spots = np.zeros((48, 64), np.uint16)
    spots[4::8, 4::8] = 1000
    Path("plate").mkdir()
    for well, x, strengths in ("B02", 100, (1, 4, 2)), ("C11", 9000.5, (1, 2, 4)):
        plane = {"PositionX": [x], "PositionY": [-40]}
        plane |= {f"{name}Unit": ["µm"] for name in plane}
        for z, strength in enumerate(strengths):
            path, pixels = f"plate/{well}_1_z{z}.ome.tif", 100 + strength * spots
            tifffile.imwrite(path, pixels, metadata={"Plane": plane})
    pattern = "{well}_{field}_z{z}.ome.tif"
    assert cli("stack", "--batch", "plate", "-o", "out", "--pattern", pattern).code == 0
    assert_has_the_cells_of("v1/results.csv", Path("out/results.csv").read_bytes())


def test_a_reports_table_keeps_its_columns_and_their_meaning(cli, exiftool):
    Path("card").mkdir()
    Path("card/wall.jpg").write_bytes(flir(counts_of(CELSIUS)))
    tags = "-GPSLatitude*=48.5", "-GPSLongitude*=-9.25", "-DateTimeOriginal=2026:01:02 03:04:05"
    exiftool("card/wall.jpg", *tags)
    report = "--report=r.html", "--gps", "--measure=Fuse=box:0,0,10,4"
    assert cli("thermal", "card", "-o", "out", *report).code == 0
    assert_has_the_cells_of("v1/thermal-report.csv", Path("r.csv").read_bytes())


def test_a_shot_still_gives_its_part_of_a_report(tmp_path):
    shot = msgspec.msgpack.decode((STORED / "v1/wall.shot").read_bytes(), type=Shot)
    np.testing.assert_allclose(shot.heat, CELSIUS, atol=0.02)
    report = Report("card", [], [shot.summary], lambda _: shot)
    assert_has_the_cells_of("v1/thermal-report.csv", report.table())
    report.write_page(tmp_path / "r.html")
    assert "28.4 °C" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.filterwarnings("ignore::fuselab.FuselabWarning")
def test_a_flights_record_still_gives_its_rig(cli, monkeypatch):
    Path("flight").mkdir()
    pair = STORED / "inputs/pairs/ir/a.png", STORED / "inputs/pairs/vi/a.png"
    for file, letter in zip(pair, "TV", strict=True):
        os.utime(shutil.copy(file, f"flight/DJI_0001_{letter}.png"), (1_700_000_000,) * 2)
    (record,) = shutil.copytree(STORED / "v2/flight", Path("out/.fuselab")).iterdir()
    matrix = np.array(json.loads(record.read_bytes())["value"]["matrix"])
    monkeypatch.setattr("fuselab._jobs.thermal_folders.find_rig", None)
    assert cli("thermal", "flight", "-o", "out", "--align=auto", "--method=ave").code == 0
    expected = fuselab.fuse_thermal(*pair, method="ave", transform=matrix).image
    np.testing.assert_array_equal(fuselab.read(*Path("out").glob("*.png")), expected)
