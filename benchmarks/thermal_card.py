"""A card of 50 shots against one of 500: memory, time, and how fast the report opens."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from common import FUSELAB, whole_process
from damaged.thermal import counts_of, flir
from fuselab._simulate.night import night_pair


def save_card(folder: Path, count: int) -> None:
    """FLIR files of 320x240 counts, each with its own noise and a 640x480 photo."""
    folder.mkdir()
    (ir, visible), random = night_pair(), np.random.default_rng(0)
    for number in range(count):
        celsius = random.normal(15 + ir[::2, ::2] / 8, 0.05)
        (folder / f"FLIR{number:04}.jpg").write_bytes(flir(counts_of(celsius), visible))


def seconds_to_open(report: Path) -> float:
    """Until the pointer has read a temperature in the last shot."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(report.as_uri())
        page.locator(".Heat img").last.hover()
        page.wait_for_selector("#readout", state="visible")
        return time.perf_counter() - start


def main() -> None:
    for count in 50, 500:
        with tempfile.TemporaryDirectory() as temporary:
            card, report = Path(temporary, "card"), Path(temporary, "report.html")
            save_card(card, count)
            command = [*FUSELAB, "thermal", card, "--report", report, "--align", "none"]
            seconds, peak = whole_process(command)
            print(
                f"{count} shots: {seconds:.0f} s, {peak:.3f} GB a process; the page has "
                f"{report.stat().st_size / 1e6:.0f} MB, opens in {seconds_to_open(report):.1f} s"
            )


if __name__ == "__main__":
    main()
