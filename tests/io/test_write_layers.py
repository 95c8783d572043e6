import io
import struct
import sys
import weakref

import numpy as np
import pytest
from PIL import Image
from psdtags import PsdFormat, PsdKey, PsdLayers

from fuselab import FuselabError, Metadata
from fuselab._io import write_layers as module
from fuselab._io.colour import profile_of
from fuselab._io.output import Drafts
from fuselab._io.write_layers import check_layers, check_layers_fit, write_layers

PROPHOTO = (0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001)


def noise(count, shape):
    return list(np.random.default_rng(0).integers(0, 65536, (count, *shape), np.uint16))


def write(path, result, layers, metadata=None):
    with Drafts(overwrite=False) as drafts:
        write_layers(drafts, path, result, layers, metadata or Metadata())


def read(path):
    """The resources, the layers from the top and the flat picture, without psd-tools."""
    file = io.BytesIO(path.read_bytes())

    def section(width=4):
        return io.BytesIO(file.read(int.from_bytes(file.read(width))))

    *start, colours, height, width, bits, mode = struct.unpack(">4sH6xHIIHH", file.read(26))
    large = path.suffix.lower() == ".psb"
    assert (*start, bits, mode) == (b"8BPS", 2 if large else 1, 16, colours)
    _, listed, layered = section(), section(), section(8 if large else 4)
    assert file.read(2) == bytes(2)
    flat = np.frombuffer(file.read(), ">u2").reshape(colours, height, width)
    resources = {}
    while head := listed.read(12):
        key, length = struct.unpack(">4xH2xI", head)
        resources[key] = listed.read(length + length % 2)[:length]
    block = layered.read().partition(b"8BIMLr16")[2][8 if large else 4 :]
    form = PsdFormat.BE64BIT if large else PsdFormat.BE32BIT
    return resources, PsdLayers.frombytes(block, form, PsdKey.LAYER_16).layers[::-1], flat


@pytest.mark.parametrize("name", ["a.psd", "a.PSB"])
@pytest.mark.parametrize("shape", [(31, 45, 3), (31, 45), (1, 1)])
def test_the_result_lies_over_the_layers(tmp_path, name, shape):
    images = noise(4, shape)
    write(tmp_path / name, images[0], zip("abc", images[1:], strict=True))
    _, layers, flat = read(tmp_path / name)
    assert [layer.name for layer in layers] == ["Result", "a", "b", "c"]
    for layer, image in zip(layers, images, strict=True):
        opacity, *colours = (channel.data for channel in layer.channels)
        np.testing.assert_array_equal(np.dstack(colours), np.atleast_3d(image))
        assert (opacity == 65535).all()
    np.testing.assert_array_equal(np.dstack(flat), np.atleast_3d(images[0]))
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_names_in_any_script_are_kept(tmp_path):
    names = ["Käfer", "甲虫 🪲", "خنفساء", "long " * 80, "byte \udcff"]
    image = noise(1, (4, 4))[0]
    write(tmp_path / "a.psd", image, ((name, image) for name in names))
    stored = (tmp_path / "a.psd").read_bytes()
    for name in (*names[:-1], "byte ?"):
        text = name.encode("utf-16-be")
        assert (len(text) // 2).to_bytes(4) + text in stored
    assert len(read(tmp_path / "a.psd")[1]) == 6


def test_the_profile_and_the_tags_are_kept(tmp_path):
    exif, icc = Image.Exif(), profile_of(PROPHOTO, 1.8, colour=True)
    exif[271], exif[274] = "Maker", 6
    metadata = Metadata(exif=exif.tobytes(), icc=icc, iptc=b"\x1c\x02\x19\x00\x04moth")
    write(tmp_path / "a.psd", noise(1, (4, 5, 3))[0], [], metadata)
    resources = read(tmp_path / "a.psd")[0]
    assert (resources[1039], resources[1028]) == (icc, metadata.iptc)
    (kept := Image.Exif()).load(resources[1058])
    assert (kept[271], kept.get(274, 1)) == ("Maker", 1)


def test_layers_are_let_go_as_they_come(tmp_path):
    made = []

    def layers():
        for index in range(6):
            assert sum(layer() is not None for layer in made) <= 1
            made.append(weakref.ref(image := np.full((8, 8), index, np.uint16)))
            yield str(index), image

    write(tmp_path / "a.psd", np.zeros((8, 8), np.uint16), layers())
    assert len(made) == 6


def test_a_wrong_extension_or_a_missing_library_is_refused(tmp_path, monkeypatch):
    with pytest.raises(FuselabError, match=r"\.psd"):
        check_layers(tmp_path / "a.xcf")
    monkeypatch.setitem(sys.modules, "psd_tools", None)
    with pytest.raises(FuselabError, match="'layers' extra"):
        check_layers(tmp_path / "a.psd")


def test_what_is_too_wide_for_psd_fits_psb(tmp_path):
    image = noise(1, (2, 30_001))[0]
    with pytest.raises(FuselabError, match=r"\.psb"):
        write(tmp_path / "a.psd", image, [])
    write(tmp_path / "a.psb", image, [("a", image)])
    np.testing.assert_array_equal(read(tmp_path / "a.psb")[1][1].channels[1].data, image)


def test_the_limits_are_known_before_any_layer_is_made(tmp_path):
    check_layers_fit(tmp_path / "a.psd", (4000, 6000, 3), 11)
    with pytest.raises(FuselabError, match=r"2 GB.*\.psb"):
        check_layers_fit(tmp_path / "a.psd", (4000, 6000, 3), 13)
    check_layers_fit(tmp_path / "a.psb", (4000, 6000, 3), 1000)
    with pytest.raises(FuselabError, match="too large"):
        check_layers_fit(tmp_path / "a.psb", (2, 300_001), 1)
    with pytest.raises(FuselabError, match="32767 layers"):
        check_layers_fit(tmp_path / "a.psb", (2, 2), 32767)


def test_a_psd_that_grows_too_large_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_PSD_BYTES", 1000)
    result, *rest = noise(9, (10, 10))
    with pytest.raises(FuselabError, match=r"\.psb"):
        write(tmp_path / "a.psd", result, (("a", image) for image in rest))
    assert not list(tmp_path.iterdir())
