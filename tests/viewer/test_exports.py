import io

import numpy as np
import pytest
from PIL import Image

import fuselab
from fuselab._io.colour import profile_of
from fuselab._viewer.parallax import rocking_gif, stereo_pair
from stacks import shoot, slope
from viewing import Viewer

PROPHOTO = (0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001)


@pytest.mark.slow
def test_a_jpeg_of_dim_counts_is_what_the_page_shows(tmp_path):
    for index, frame in enumerate(shoot(slope(focuses=(1, 6))[0])):
        fuselab.write(tmp_path / f"frames/{index}.tif", frame[..., 1].astype(np.uint16) * 4)
    with Viewer(tmp_path, "frames") as viewer:
        viewer.ready()
        tile = viewer.request("GET", f"{viewer.root}api/tiles/retouched/0/0/0")[1]
        answer = viewer.post("export", kind="jpg")
    page = np.asarray(Image.open(io.BytesIO(tile)), float)
    assert page.mean() > 40
    assert np.abs(fuselab.read(answer["saved"]) - page).mean() < 2
    assert "brightened" in answer["warnings"][0]


@pytest.mark.slow
def test_a_gif_of_prophoto_frames_is_in_srgb(tmp_path):
    (tmp_path / "frames").mkdir()
    red = Image.new("RGB", (120, 90), (179, 70, 26))  # sRGB's (255, 0, 0), by Lindbloom's matrices
    for name in "ab":
        red.save(
            tmp_path / f"frames/{name}.png", icc_profile=profile_of(PROPHOTO, 1.8, colour=True)
        )
    with Viewer(tmp_path, "frames") as viewer:
        viewer.ready()
        with Image.open(viewer.post("export", kind="rocking")["saved"]) as animation:
            np.testing.assert_allclose(
                animation.convert("RGB").getpixel((60, 45)), (255, 0, 0), atol=8
            )


def test_a_small_red_thing_stays_red_among_many_beiges():
    image = np.random.default_rng(0).normal((200, 180, 150), 15, (200, 300, 3)).clip(0, 255)
    image[95:101, 145:151] = 220, 20, 30
    gif = rocking_gif(image.astype(np.uint8), np.zeros((200, 300), np.float32))
    colour = Image.open(io.BytesIO(gif)).convert("RGB").getpixel((148, 98))
    np.testing.assert_allclose(colour, (220, 20, 30), atol=10)


def test_a_near_thing_hides_what_it_slides_over():
    image, nearness = np.zeros((60, 1600), np.uint8), np.zeros((60, 1600), np.float32)
    image[:, 780:820], nearness[:, 760:840] = 255, 9
    left, right = np.hsplit(stereo_pair(image, nearness)[30] > 128, 2)
    assert left.argmax() - 780 == 780 - right.argmax() == 24
    assert left.sum() == right.sum() == 40
