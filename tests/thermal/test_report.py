"""The inspection report, as a client's browser shows it."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

import fuselab
from damaged.thermal import counts_of, dji, flir
from viewing import chromium

PHOTO = np.full((120, 160, 3), 60, np.uint8)
MARKUP = "<img src=x onerror=alert(1)>"


def heat(hottest):
    """No two pixels near each other are alike."""
    celsius = 10 + np.add.outer(np.arange(30) / 2, np.arange(40) / 10)
    celsius[10, 20] = hottest
    return celsius


@pytest.fixture
def card(cli):
    Path("card").mkdir()
    for name, hottest, photo in ("a", 40, PHOTO), ("=1+1", 90, None), ("c&d", 60, PHOTO):
        content = flir(counts_of(heat(hottest)), photo, alignment=(2, 6, -1))
        Path(f"card/{name}.jpg").write_bytes(content)


@pytest.fixture
def opened():
    with chromium() as browser:
        page, faults = browser.new_page(viewport={"width": 1300, "height": 2600}), []
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))

        def open_page(name):
            page.goto(Path(name).absolute().as_uri())
            return page

        yield open_page
        assert faults == []


def table(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


@pytest.mark.browser
def test_a_cards_page_has_each_shot_and_prints_each_whole(cli, card, opened):
    more = "--note", MARKUP, "--measure", f"{MARKUP}=box:0,0,10,4"
    assert cli("thermal", "card", "--report", "r.html", *more).code == 0
    page = opened("r.html")
    assert page.locator("#summary a").all_inner_texts() == ["=1+1.jpg", "c&d.jpg", "a.jpg"]
    assert page.locator(".note").inner_text() == MARKUP
    shot = page.locator("section", has=page.get_by_role("heading", name="c&d.jpg"))
    shot.scroll_into_view_if_needed()
    assert shot.locator("figcaption").all_inner_texts() == ["Photo", "Heat", "Fusion"]
    whole, box = (row.split("\t") for row in shot.locator("tbody tr").all_inner_texts())
    assert whole[2:] == ["10.0 °C", f"{heat(60).mean():.1f} °C", "60.0 °C"]
    assert box == [MARKUP, "box 0, 0, 10, 4", "10.0 °C", "11.2 °C", "12.4 °C"]
    assert "Emissivity: 1.00" in shot.inner_text()
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 7
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf())) <= 4


@pytest.mark.browser
def test_the_pointer_reads_the_sensors_pixel_in_each_picture(cli, card, opened):
    """The sensor's pixel 20, 10 lies at 86.5, 49.5 of the photo."""
    assert cli("thermal", "card/a.jpg", "--report", "r.html", "--show-unit", "fahrenheit").code == 0
    page = opened("r.html")
    for title, across, down, expected in [
        ("Photo", 87 / 160, 50 / 120, "104.0 °F at 20, 10"),
        ("Heat", 30.5 / 40, 4.5 / 30, "59.0 °F at 30, 4"),
        ("Fusion", 87 / 160, 50 / 120, "104.0 °F at 20, 10"),
        ("Fusion", 0.1, 0.1, "outside the thermal view"),
    ]:
        box = page.get_by_alt_text(title).bounding_box()
        page.mouse.move(0, 0)
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
        page.wait_for_selector("#readout", state="visible")
        assert page.locator("#readout").inner_text() == expected


def test_the_table_has_the_hottest_first_and_no_formula(cli, card):
    cli("thermal", "card", "-o", "out", "--report", "r.html", "--measure=@x=spot:20,10")
    rows = table("r.csv")
    assert [(row["shot"], row["highest"]) for row in rows[::2]] == [
        ("'=1+1.jpg", "90.0"),
        ("c&d.jpg", "60.0"),
        ("a.jpg", "40.0"),
    ]
    assert (rows[1]["region"], rows[1]["lowest"], rows[1]["unit"]) == ("'@x", "90.0", "°C")


def test_a_black_hot_pictures_hottest_pixel_is_its_darkest(cli):
    fuselab.write("ir/a.png", 255 - heat(200).astype(np.uint8))
    fuselab.write("photos/a.png", PHOTO)
    cli("thermal", "ir", "photos", "--report", "r.html", "--polarity=black-hot", "--align=none")
    (row,) = table("r.csv")
    assert (row["highest"], row["hottest_x"], row["hottest_y"]) == ("200.0", "20", "10")


@pytest.mark.usefixtures("no_dji_program")
def test_a_flight_is_told_once_how_to_get_djis_program(cli):
    Path("card").mkdir()
    for number in range(3):
        Path(f"card/DJI_{number}_T.JPG").write_bytes(dji(np.arange(128 * 160).reshape(128, 160)))
    said = cli("thermal", "card", "--report", "r.html").err
    assert said.count("uv tool install") == 1
    assert "3 files give no temperatures" in said


def test_a_shot_added_to_the_card_joins_the_report(cli, card):
    command = "thermal", "card", "-o", "out", "--report", "r.html"
    cli(*command)
    Path("card/e.jpg").write_bytes(flir(counts_of(heat(120))))
    assert "1 fused, 3 already finished" in cli(*command).err
    assert [row["highest"] for row in table("r.csv")] == ["120.0", "90.0", "60.0", "40.0"]


def test_a_position_appears_only_if_asked_for(cli, card, exiftool):
    exiftool("card/a.jpg", "-GPSLatitude*=48.123456", "-GPSLongitude*=-9.654321")
    cli("thermal", "card", "--report", "without.html")
    cli("thermal", "card", "--report", "with.html", "--gps")
    for suffix in "html", "csv":
        assert "48.1234" not in Path(f"without.{suffix}").read_text("utf-8")
        assert re.search(r"48\.123456, ?-9\.654321", Path(f"with.{suffix}").read_text("utf-8"))


@pytest.mark.usefixtures("dji_program")
def test_every_real_file_gives_a_picture_temperatures_and_a_report(cli, data):
    outputs = "-o", "out", "--temperatures", "degrees", "--report", "r.html"
    assert cli("thermal", data / "radiometric", *outputs, "--align", "none").code == 0
    shots = {row["shot"]: row for row in table("r.csv") if row["region"] == "Whole picture"}
    assert len(shots) == len(list(Path("degrees").iterdir())) == len(list(Path().glob("out/*.jpg")))
    assert len(shots) == len(list(data.glob("radiometric/*.[jJ][pP][gG]")))
    assert {row["unit"] for row in shots.values()} == {"°C"}
    assert [name for name, row in shots.items() if row["out_of_range"] == "yes"] == ["tower.jpg"]
