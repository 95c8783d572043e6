"""The home screen, cards, and work that is found again."""

import json
import shutil
import signal
import sys
from queue import Queue
from threading import Thread
from urllib.request import ProxyHandler, build_opener

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from playwright.sync_api import expect

import fuselab
from fuselab._stack.settings import StackSettings
from fuselab._viewer import server
from fuselab._viewer.card import stacks_under
from fuselab._viewer.session import Session
from scenes import texture
from viewing import STROKE, Viewer, drag, settle

pytestmark = pytest.mark.slow


@pytest.fixture
def card(frames, tmp_path):
    shutil.copytree(frames, tmp_path / "card/DCIM/<i>ant")
    for index, file in enumerate(sorted(frames.iterdir())[:3]):
        fuselab.write(tmp_path / f"card/DCIM/bee/{index}.tif", fuselab.read(file)[::-1])
    return tmp_path / "card"


@pytest.mark.browser
def test_a_card_is_listed_opened_reopened_and_deleted(page, card, tmp_path):
    with Viewer(tmp_path) as viewer:
        page.goto(viewer.address)
        page.set_input_files("#folder", card)
        expect(page.locator("#card b")).to_have_text(["<i>ant", "bee"])
        page.click("#card li:nth-child(1) >> text=Open")
        page.click("#brush")
        settle(page)
        drag(page, "#right", (0.3, 0.5), (0.6, 0.5))
        expect(page.locator("#saved")).to_have_text("1 stroke saved in recent work")
        page.click("#home")
        page.click("#card li:nth-child(2) >> text=Open")
        expect(page.locator("#source option")).to_have_count(4)
        page.click("#home")
        expect(page.locator("#recent b")).to_have_text(["bee", "<i>ant"])
        expect(page.locator("#recent img").first).not_to_have_js_property("naturalWidth", 0)
        page.click("#recent li:nth-child(2) .work")
        expect(page.locator("#saved")).to_contain_text("1 stroke")
        page.click("#home")
        page.click("#recent li:has-text('ant') >> text=Delete")
        page.click("#delete-dialog .danger")
        expect(page.locator("#recent b")).to_have_text(["bee"])
        assert len(list((viewer.home / "work").iterdir())) == 1


def test_a_named_card_is_run_without_replacing_anything(card, tmp_path):
    with Viewer(tmp_path, card) as viewer:
        assert [row["files"] for row in viewer.ready()["card"]] == [4, 3]
        outcomes = [row["outcome"] for row in viewer.run("run_card")["card"]]
        stale = f"stroke?stack={'0' * 12}"
        assert "another stack" in viewer.post(stale, layer="frame-0", **STROKE)["error"]
        for work in viewer.get("recent")["recent"]:
            viewer.post("delete_recent", id=work["id"])
    for outcome, name in zip(outcomes, ["<i>ant", "bee"], strict=True):
        expected = fuselab.fuse_stack(card / "DCIM" / name).image
        np.testing.assert_array_equal(fuselab.read(outcome.removeprefix("Saved as ")), expected)


@pytest.mark.parametrize(("side", "rows"), [(96, [3, 3, 6]), (120, [3, 3])])
def test_stacks_are_offered_as_one_only_if_they_have_one_size(side, rows, tmp_path):
    (tmp_path / "loose").mkdir()
    for seed, width in enumerate([96, side]):
        scene = cv2.resize(texture((12, 12, 3), seed=seed), (width, 96))
        for index in range(3):
            Image.fromarray(scene).save(tmp_path / f"loose/{seed}{index}.png")
    assert [len(each.files) for each in stacks_under(tmp_path / "loose")] == rows


def test_two_videos_are_two_stacks(tmp_path):
    (folder := tmp_path / "clips").mkdir()
    for name in "a.mp4", "b.mp4":
        (folder / name).write_bytes(b"?")
    with Viewer(tmp_path) as viewer:
        assert [row["title"] for row in viewer.drop(folder)["card"]] == ["a", "b"]
        assert viewer.run("open_from_card", number=1)["error"].startswith("b.mp4: ")


@pytest.mark.parametrize("first", ["dropped", "named"])
def test_work_outlives_a_kill_and_is_found_by_its_pixels(first, frames, tmp_path):
    home, renamed = tmp_path / "home", tmp_path / "elsewhere/renamed"
    renamed.mkdir(parents=True)
    for file, name in zip(sorted(frames.iterdir()), "cadb", strict=True):
        shutil.copy(file, renamed / f"{name}.tif")
    with Viewer(tmp_path, *[frames][: first == "named"], home=home) as viewer:
        viewer.drop(frames) if first == "dropped" else viewer.ready()
        viewer.post("stroke", layer="frame-3", **STROKE)
        painted = fuselab.read(viewer.post("export", kind="png")["saved"])
        viewer.upload(frames)
        viewer.process.kill()
    with Viewer(renamed.parent, home=home) as viewer:
        assert not list((home / "incoming").rglob("*.tif"))
        (work,) = viewer.get("recent")["recent"]
        assert viewer.run("open_recent", id=work["id"])["stack"]["strokes"] == 1
        state = viewer.drop(renamed)
        assert "opened before" in state["notes"][0]
        again = fuselab.read(viewer.post("export", kind="tif")["saved"])
        np.testing.assert_array_equal(again, painted)
        assert viewer.run("open_recent", id=work["id"])["error"] is None
        assert len(viewer.get("recent")["recent"]) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGHUP")
def test_closing_the_terminal_leaves_nothing(frames, tmp_path):
    with Viewer(tmp_path) as viewer:
        viewer.upload(frames)
        assert len(list(viewer.home.rglob("*.tif"))) == 4
        viewer.process.send_signal(signal.SIGHUP)
        viewer.process.wait(30)
        assert not list(viewer.home.rglob("*.tif"))


def test_a_method_that_is_asked_for_goes_beneath_earlier_strokes(viewer, frames, tmp_path):
    viewer.post("stroke", layer="frame-3", **STROKE)
    with Viewer(tmp_path, frames, "-o", "out.tif", "--method", "lap") as again:
        assert "lap" in again.ready()["notes"][0]
    record = json.loads((tmp_path / "out.retouch.json").read_bytes())
    assert (record["result"]["method"], len(record["strokes"])) == ("lap", 1)


@pytest.mark.filterwarnings("ignore:.*being a specimen")
def test_each_channel_is_work_of_its_own(frames, tmp_path):
    volume = np.stack([fuselab.read(file) for file in sorted(frames.iterdir())])[..., :2]
    (folder := tmp_path / "cells").mkdir()
    planes = np.moveaxis(volume, -1, 1)
    tifffile.imwrite(folder / "a.tif", planes, imagej=True, metadata={"axes": "ZCYX"})
    with Viewer(tmp_path) as viewer:
        assert viewer.drop(folder)["stack"]["axes"] == {"channel": ["0", "1"]}
        viewer.post("stroke", layer="frame-3", **STROKE)
        first = viewer.ready()["stack"]["id"]
        assert viewer.run("open_plane", channel=1)["stack"]["strokes"] == 0
        assert "another tab" in viewer.post(f"open_plane?stack={first}", channel=0)["error"]
        second = fuselab.read(viewer.post("export", kind="tif")["saved"])
        assert viewer.run("open_plane", channel=0)["stack"]["strokes"] == 1
    np.testing.assert_array_equal(second, fuselab.fuse_stack(folder / "a.tif", channel=1).image)


def test_the_apps_viewer_ends_once_its_last_tab_has_closed(tmp_path, monkeypatch):
    monkeypatch.setenv("FUSELAB_HOME", str(tmp_path))
    monkeypatch.setattr(server, "_LINGERING", 1)
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # which only the main thread may call
    session, addresses = Session(StackSettings(), None, 0), Queue()
    arguments = session, 0, addresses.put
    thread = Thread(target=server.serve, args=arguments, kwargs={"ends_with_page": True})
    thread.start()
    try:
        address = addresses.get(timeout=30)
        for path, body in ("state?tab=a", None), ("state?tab=b", None), ("leave?tab=a", b"{}"):
            build_opener(ProxyHandler({})).open(f"{address}api/{path}", body).close()
        assert not session.is_abandoned
        build_opener(ProxyHandler({})).open(f"{address}api/leave?tab=b", b"{}").close()
        thread.join(30)
        assert not thread.is_alive()
    finally:
        session.has_quit.set()
