"""The plugin, in a real napari: ``make test-napari``."""

import threading

import dask.array
import numpy as np
import pytest

import fuselab
import napari
from scenes import banded_stack, psnr, texture

SHARP = texture((96, 128))
STACK = np.array(banded_stack(SHARP, 4))


@pytest.fixture
def viewer(qapp):
    viewer = napari.Viewer()
    yield viewer
    viewer.close()


@pytest.fixture
def panel(viewer):
    """Opened as the Plugins menu opens it, so the manifest is tested too."""
    return viewer.window.add_plugin_dock_widget("fuselab", "Focus stack")[1]


@pytest.fixture
def fuse(panel, qtbot):
    def run():
        panel.start.native.click()
        qtbot.waitUntil(lambda: panel.start.enabled, timeout=240_000)
        return panel.status.value

    return run


def test_the_image_and_the_height_lie_where_the_volume_does(viewer, panel, fuse):
    assert not panel.start.enabled
    volume = viewer.add_image(
        STACK, name="cells", scale=(2.5, 0.2, 0.3), translate=(7, 8, 9), units="um", colormap="red"
    )
    assert fuse() == "Done"
    image, height = viewer.layers["cells fused"], viewer.layers["cells height"]
    np.testing.assert_array_equal(image.data, fuselab.project(STACK))
    assert (image.colormap.name, image.contrast_limits) == ("red", volume.contrast_limits)
    for layer in (image, height):
        np.testing.assert_allclose(layer.data_to_world((10, 20)), (10, 15))
        assert list(map(str, layer.units)) == ["micrometer"] * 2
    bands = [np.nanmedian(band[:, 8:-8]) for band in np.split(height.data, 4, axis=1)]
    np.testing.assert_allclose(bands, [0, 2.5, 5, 7.5], atol=0.6)


def test_any_axis_can_be_z(viewer, panel, fuse):
    viewer.add_image(np.moveaxis(STACK, 0, -1), rgb=False, scale=(0.2, 0.3, 2.5))
    panel.z_axis.value = 2
    assert fuse() == "Done"
    assert psnr(viewer.layers[-1].data[..., 0], SHARP) > 27
    assert list(viewer.layers[-1].scale[:2]) == [0.2, 0.3]


def test_labels_choose_the_axes_of_a_lazy_pyramid(viewer, panel, fuse):
    full = dask.array.from_array(np.stack([STACK, 255 - STACK], axis=1), chunks=(1, 1, -1, -1))
    viewer.add_image([full, full[..., ::2, ::2]], axis_labels=("z", "channel", "y", "x"))
    assert (panel.z_axis.value, panel.channel_axis.value) == (0, 1)
    assert fuse() == "Done"
    assert psnr(viewer.layers[-1].data, np.array([SHARP, 255 - SHARP])) > 27


def test_a_colour_time_series_follows_the_time_slider_at_every_depth(viewer, panel, fuse):
    series = np.stack([[STACK, 255 - STACK]] * 3, axis=-1)
    viewer.add_image(series, rgb=True, scale=(60, 2, 1, 1))
    assert fuse() == "Done"
    _, height, image = viewer.layers
    assert (image.rgb, height.data.shape) == (True, (2, 1, 96, 128))
    assert viewer.dims.nsteps[:2] == (2, 4)
    for time, z in np.ndindex(2, 4):
        viewer.dims.set_current_step((0, 1), (time, z))
        shown = image.get_value((60 * time, 2 * z, 40, 50), world=True)
        np.testing.assert_array_equal(shown, image.data[time, 0, 40, 50])
    assert psnr(image.data[1, 0, ..., 0], 255 - SHARP) > 27


def test_progress_shows_and_cancelling_stops_the_reading(viewer, panel, qtbot, fuse):
    released, reads = threading.Event(), []

    def slowly(block):
        if panel.cancel.enabled:
            reads.append(block)
            assert len(reads) < 6 or released.wait(120)
        return block

    lazy = dask.array.from_array(np.tile(STACK, (25, 1, 1)), chunks=(1, -1, -1))
    viewer.add_image(lazy.map_blocks(slowly, meta=STACK), cache=False)
    panel.alignment.value = "none"
    panel.start.native.click()
    qtbot.waitUntil(lambda: 0 < panel.bar.value < panel.bar.max, timeout=120_000)
    panel.cancel.native.click()
    released.set()
    qtbot.waitUntil(lambda: panel.status.value == "Cancelled", timeout=120_000)
    assert len(viewer.layers) == 1
    assert len(reads) < 50
    assert fuse() == "Done"


def test_a_refusal_is_shown_as_text(viewer, panel, fuse):
    viewer.add_image(STACK[:1])
    assert "a stack needs two or more" in fuse()
    panel.channel_axis.value = 0
    assert "cannot be the channel axis" in fuse()
    viewer.layers.clear()
    assert not panel.start.enabled
