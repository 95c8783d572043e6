"""Layered files, opened by a real GIMP 2.10, which reads PSD but not PSB."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

import fuselab
from fuselab._io.colour import profile_of
from fuselab._io.output import Drafts
from fuselab._io.write_layers import write_layers
from stacks import shoot, slope

GIMP = shutil.which("gimp-console-2.10")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not GIMP, reason="GIMP 2.10 is not installed")]

PROPHOTO = (0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001)
# Saves each layer as a TIFF, from the top, and lists their names.
EXPORT = """
(let* ((image (car (gimp-file-load RUN-NONINTERACTIVE "{file}" "{file}")))
       (names (open-output-file "names.txt")))
  (do ((index 0 (+ index 1))) ((= index (car (gimp-image-get-layers image))))
    (let* ((copy (car (gimp-image-duplicate image)))
           (layers (cadr (gimp-image-get-layers copy)))
           (layer (vector-ref layers index))
           (file (string-append "layer-" (number->string index) ".tif")))
      (for-each (lambda (other) (if (not (= other layer)) (gimp-image-remove-layer copy other)))
                (vector->list layers))
      (display (car (gimp-item-get-name layer)) names)
      (newline names)
      (file-tiff-save RUN-NONINTERACTIVE copy layer file file 0)))
  (close-output-port names))
"""


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    """A folder for GIMP's own files, shared because its first start is slow."""
    return tmp_path_factory.mktemp("gimp")


def opened_in_gimp(path, settings):
    """Each layer's name and its TIFF file, from the top."""
    folder = path.parent
    command = [GIMP, "--no-data", "--no-fonts", "--new-instance"]
    command += ["--batch", EXPORT.format(file=path.name), "--batch", "(gimp-quit 0)"]
    own = {"GIMP2_DIRECTORY": str(settings), "HOME": str(settings), "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        command, cwd=folder, env=os.environ | own, capture_output=True, text=True, timeout=300
    )
    assert (folder / "names.txt").exists(), done.stderr
    names = (folder / "names.txt").read_text("utf-8").splitlines()
    return {name: folder / f"layer-{index}.tif" for index, name in enumerate(names)}


def assert_opaque_and_equal(file, image):
    pixels = tifffile.imread(file)
    np.testing.assert_array_equal(pixels[..., :-1], np.atleast_3d(image), strict=True)
    assert (pixels[..., -1] == 65535).all()


@pytest.mark.parametrize("shape", [(61, 83, 3), (61, 83)])
def test_gimp_reads_every_bit_the_names_and_the_profile(tmp_path, settings, shape):
    names = ["Result", "Käfer 1.jpg", "甲虫 2 🪲", "خنفساء"]
    images = np.random.default_rng(0).integers(0, 65536, (4, *shape), np.uint16)
    icc = profile_of(PROPHOTO, 1.8, colour=len(shape) == 3)
    with Drafts(overwrite=False) as drafts:
        beneath = zip(names[1:], images[1:], strict=True)
        write_layers(drafts, tmp_path / "a.psd", images[0], beneath, fuselab.Metadata(icc=icc))
    layers = opened_in_gimp(tmp_path / "a.psd", settings)
    assert list(layers) == names
    for file, image in zip(layers.values(), images, strict=True):
        assert_opaque_and_equal(file, image)
    with tifffile.TiffFile(layers["Result"]) as tiff:
        assert tiff.pages[0].iccprofile == icc


def test_gimps_layers_are_the_result_and_the_aligned_frames(cli, settings):
    for index, frame in enumerate(shoot(slope(focuses=(1, 3.5, 6))[0])):
        moved = np.roll(frame, (index, 2 * index), (0, 1))
        fuselab.write(f"frames/{index}.tif", moved.astype(np.uint16) * 257)
    outputs = ["-o", "sharp.tif", "--save-aligned", "aligned", "--layers", "sharp.psd"]
    assert cli("stack", "frames", *outputs).code == 0
    layers = opened_in_gimp(Path("sharp.psd").absolute(), settings)
    assert list(layers) == ["Result", "0.tif", "1.tif", "2.tif"]
    saved = ["sharp.tif", *sorted(Path("aligned").glob("*.tif"))]
    for layer, file in zip(layers.values(), saved, strict=True):
        assert_opaque_and_equal(layer, tifffile.imread(file))
