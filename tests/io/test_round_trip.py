"""``read`` and ``write`` keep whatever ``stack`` can write."""

import numpy as np
import pytest
import tifffile
import zarr

import fuselab

SHAPES = [(6, 8), (6, 8, 3), (3, 6, 8), (2, 3, 6, 8), (2, 6, 8, 3), (2, 2, 6, 8, 3)]


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif", "a.zarr"])
@pytest.mark.parametrize("dtype", ["uint16", "int16", "int32", "float32", "float64"])
def test_signed_values_nan_and_channels(tmp_path, name, dtype):
    for shape in SHAPES:
        image = np.random.default_rng(0).integers(-30000, 30000, shape).astype(dtype)
        if image.dtype.kind == "f":
            image[0] = np.nan
        metadata = fuselab.Metadata(pixel_size=(0.5, 0.5))
        fuselab.write(tmp_path / name, image, metadata=metadata, overwrite=True)
        np.testing.assert_array_equal(fuselab.read(tmp_path / name), image, strict=True)


def test_axes_name_the_time_points(tmp_path):
    image = np.zeros((2, 6, 8), np.uint8)
    fuselab.write(tmp_path / "a.tif", image, axes="TYX")
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert tiff.series[0].axes == "TYX"
    for name, axes in ("b.tif", "ZYX"), ("b.tif", "TCYX"), ("b.png", "CYX"):
        with pytest.raises(fuselab.FuselabError, match=name):
            fuselab.write(tmp_path / name, image, axes=axes)


def test_nan_is_refused_where_it_cannot_be_kept_or_used(tmp_path):
    image = np.full((16, 16), np.nan, np.float32)
    with pytest.raises(fuselab.FuselabError, match="NaN"):
        fuselab.write(tmp_path / "a.png", image)
    fuselab.write(tmp_path / "a.tif", image)
    with pytest.raises(fuselab.FuselabError, match=r"a\.tif.*NaN"):
        fuselab.score(tmp_path / "a.tif", metrics=["en"])


def test_a_large_zarr_has_smaller_copies_for_viewers(tmp_path):
    image = np.random.default_rng(0).random((8, 2500), np.float32)
    fuselab.write(tmp_path / "a.zarr", image)
    group = zarr.open_group(tmp_path / "a.zarr", mode="r")
    np.testing.assert_allclose(group["2"], image.reshape(2, 4, 625, 4).mean((1, 3)), rtol=1e-5)
    scale = group.attrs["multiscales"][0]["datasets"][2]["coordinateTransformations"][0]
    assert scale == {"type": "scale", "scale": [4, 4]}
