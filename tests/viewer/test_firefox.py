"""The main path in the system's Firefox, which Playwright cannot drive."""

import os
import socket

import numpy as np
import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

import fuselab
from viewing import Viewer, firefox_program

pytestmark = pytest.mark.slow


@pytest.fixture
def firefox(tmp_path):
    if not (program := firefox_program()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client = Marionette(bin=program, port=port, headless=True, gecko_log=str(tmp_path / "log"))
    profile = client.instance.profile
    try:
        client.start_session()
        client.set_window_rect(width=1280, height=900)
        yield client
    finally:
        client.cleanup()
        profile.cleanup()


def test_from_dropping_to_export(firefox, frames, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def until(selector):
        Wait(firefox, 60).until(lambda _: firefox.find_elements(By.CSS_SELECTOR, selector))

    with Viewer(tmp_path, "-o", "out.tif") as viewer:
        firefox.navigate(viewer.address)
        until("#welcome:not([hidden])")
        firefox.execute_script("document.getElementById('files').hidden = false")
        find("#files").send_keys("\n".join(map(str, sorted(frames.iterdir()))))
        until("main[aria-busy=false]:not([hidden])")
        plain = fuselab.read(viewer.post("export", kind="png")["saved"])
        pane, mouse = (
            find("#right"),
            firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}),
        )
        mouse.pointer_move(-280, 0, origin=pane).perform()
        firefox.actions.sequence("key", "keys").send_keys("sb").perform()
        until("#source [value=frame-0]:checked")
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(100, 0, origin=pane).pointer_down()
        mouse.pointer_move(250, 0, duration=100, origin=pane).pointer_up().perform()
        until("main[aria-busy=false]")
        firefox.refresh()
        until("#undo:enabled ~ #redo:disabled")
        until("main[aria-busy=false]")
        assert find("#saved").text == "1 stroke saved in out.retouch.json"
        find("#export").click()
        find("#save").click()
        until("#download:not([hidden])")
    columns = np.flatnonzero((fuselab.read(tmp_path / "out.tif") != plain).any(axis=(0, 2)))
    assert columns[0] / plain.shape[1] == pytest.approx(0.5 + 100 / 640, abs=0.03)
    assert columns[-1] / plain.shape[1] == pytest.approx(0.5 + 250 / 640, abs=0.03)
