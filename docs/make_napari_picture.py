"""Remake ``docs/img/napari.jpg``. Run it with the Python of ``.venv-napari``, under xvfb-run."""

import os
from pathlib import Path

import tifffile
from qtpy.QtTest import QTest

import fuselab
import napari

DATA = Path(os.environ.get("FUSELAB_DATA", Path(__file__).parents[2] / "shared" / "data"))


def main() -> None:
    viewer = napari.Viewer()
    viewer.window.resize(1600, 620)
    viewer.add_image(
        tifffile.imread(DATA / "microscope/mitotic-plate.tif"),
        name="mitosis",
        scale=(3.0, 0.0852, 0.0852),
        units="um",
        axis_labels=("z", "y", "x"),
    )
    _, panel = viewer.window.add_plugin_dock_widget("fuselab", "Focus stack")
    panel.start.native.click()
    while not panel.start.enabled:
        QTest.qWait(100)
    viewer.canvas.grid.shape, viewer.canvas.grid.enabled = (1, 3), True
    QTest.qWait(500)
    viewer.reset_view()
    QTest.qWait(1000)
    picture = viewer.screenshot(canvas_only=False, flash=False)[..., :3]
    fuselab.write(Path(__file__).parent / "img/napari.jpg", picture, overwrite=True)
    viewer.close()


if __name__ == "__main__":
    main()
