"""How soon the viewer shows a step or a stroke on ten 24 MP frames, and what five such stacks
in a row leave of the server's memory and cache.

Times are taken inside Chromium, from the key or the pointer's release to the finished drawing.
The memory is read from Linux's ``/proc``.
"""

import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

from common import DATA, decode_yardstick, enlarge

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from viewing import LAPTOP, Viewer, chromium, drag, settle

CACHE_GB = 1.0  # room for one stack's frames, but not for two
_STOPWATCH = """() => {
  const main = document.querySelector("main");
  for (const kind of ["keydown", "pointerup"]) {
    addEventListener(kind, (event) => (window.started = event.timeStamp), true);
  }
  new MutationObserver(() => {
    if (main.ariaBusy === "false") window.finish?.(performance.now() - window.started);
  }).observe(main, { attributeFilter: ["aria-busy"] });
}"""


def seconds(page: Page, act: Callable[[], None]) -> float:
    page.evaluate("() => { window.took = new Promise((resolve) => (window.finish = resolve)); }")
    act()
    return page.evaluate("window.took") / 1000


def measure(page: Page, zoom: str) -> dict[str, list[float]]:
    """Every step shows a frame, and every stroke tiles, that the page has not held before."""
    page.reload()
    settle(page)
    page.click(zoom)
    page.click("#brush")
    page.select_option("#source", "frame-0")
    settle(page)
    page.evaluate(_STOPWATCH)
    steps = [seconds(page, partial(page.keyboard.press, "ArrowRight")) for _ in range(9)]
    del steps[4]  # the middle frame, which the page opened on
    rows = (0.3, 0.4, 0.5, 0.6, 0.7)
    strokes = [seconds(page, partial(drag, page, "#right", (0.3, v), (0.7, v))) for v in rows]
    return {"step": steps, "stroke": strokes}


def gigabytes(viewer: Viewer) -> str:
    """The cache's files have no names, so they are found among those that are open."""
    process = Path(f"/proc/{viewer.process.pid}")
    status = dict(re.findall(r"(Vm\w+):\s+(\d+)", (process / "status").read_text()))
    now, peak = (int(status[name]) * 1024 / 1e9 for name in ("VmRSS", "VmHWM"))
    held = [link.stat() for link in (process / "fd").iterdir() if link.is_file()]
    disk = sum({s.st_ino: s.st_size for s in held if s.st_nlink == 0}.values()) / 1e9
    return f"{now:.2f} GB of memory (peak {peak:.2f}), {disk:.2f} GB of cache and results"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, pcb = Path(name), sorted((DATA / "stacks" / "pcb").iterdir())
        frames = [enlarge(file, folder / file.name, seed=seed) for seed, file in enumerate(pcb)]
        decode = decode_yardstick(frames[:1])
        print(f"Decoding one frame: {decode:.3f} s")
        with Viewer(folder, *frames, f"--cache={CACHE_GB}") as viewer, chromium() as browser:
            viewer.ready()
            page = browser.new_page(viewport=LAPTOP)
            page.goto(viewer.address)
            for zoom in "fit", "actual":
                for action, times in measure(page, f"#{zoom}").items():
                    middle = statistics.median(times)
                    print(
                        f"{zoom}, {action}: {middle:.3f} s, {middle / decode:.2f} x decode; "
                        f"at worst {max(times):.3f} s"
                    )
            page.close()
            viewer.post("export", kind="tif")
            viewer.run("find_flaws")
            print(f"With an export and a search for flaws: {gigabytes(viewer)}")
            for number in range(2, 6):  # each lacks another frame, so that it is new work
                (other := folder / f"stack-{number}").mkdir()
                for frame in set(frames) - {frames[number]}:
                    shutil.copy(frame, other)
                assert viewer.drop(other)["error"] is None
                print(f"After stack {number}: {gigabytes(viewer)}")


if __name__ == "__main__":
    main()
