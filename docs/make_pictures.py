"""Remake the pictures in ``docs/img``."""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import skimage.data

import fuselab
from fuselab._core.arrays import Array
from fuselab._io.sheet import contact_sheet
from fuselab._simulate.defocus import Layer, expose, render
from fuselab._simulate.night import night_pair
from fuselab._stack.adaptive.labels import Labels

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "benchmarks")]
from simulation.motion import displaced, sway
from simulation.sensor import shoot
from viewing import LAPTOP, Viewer, chromium, drag, settle

FOLDER = Path(__file__).parent / "img"
DATA = Path(os.environ.get("FUSELAB_DATA", Path(__file__).parents[2] / "shared" / "data"))


def save(name: str, panels: dict[str, Array], columns: int | None = None) -> None:
    fuselab.write(FOLDER / f"{name}.jpg", contact_sheet(panels, columns), overwrite=True)


def cup_before_gravel() -> list[Array]:
    """A far and a near frame, made from two CC0 photos."""
    cup = skimage.data.coffee()[:, 40:520] / np.float32(255)
    gravel = np.dstack([skimage.data.gravel()[:400, :480]] * 3) / np.float32(255)
    outline = cv2.ellipse(
        np.zeros((400, 480), np.float32), (238, 228), (196, 158), 0, 0, 360, 1, -1
    )
    cv2.ellipse(outline, (250, 112), (118, 94), 0, 0, 360, 1, -1)
    ones = np.ones_like(outline)
    scene = [Layer(gravel, ones, 0 * ones), Layer(cup, outline, ones)]
    random = np.random.default_rng(0)
    return [expose(render(scene, focus, aperture=4), 0.7, random) for focus in (0, 1)]


def bs_qebif_stages() -> None:
    far, near = cup_before_gravel()
    steps: dict[str, Array] = {}
    result = fuselab.fuse_stack(
        [far, near], method="bs-qebif", align="none", on_step=steps.__setitem__
    )
    save("bs-qebif-result", {"Far focus": far, "Near focus": near, "Fused": result.image})
    save("bs-qebif-scores", {"Far frame": steps["1-score-0"], "Near frame": steps["1-score-1"]})
    save(
        "bs-qebif-estimate",
        {
            "Pre-estimate, near frame": steps["2-pre-estimate-1"],
            "Confidence": steps["3-confidence"],
        },
    )
    save(
        "bs-qebif-weights",
        {"After the solver": steps["4-smoothed-1"], "After the sigmoid": steps["5-weights-1"]},
    )


def pcb_stack() -> None:
    """Petteri Aimonen's stack from the focus-stack project, under the MIT licence."""
    files = sorted((DATA / "stacks" / "pcb").iterdir())
    result = fuselab.fuse_stack(files)
    assert result.depth is not None
    assert result.confidence is not None

    def small(image: Array) -> Array:
        return cv2.resize(image, (560, 420), interpolation=cv2.INTER_AREA)

    far, near = (small(fuselab.read(files[index])) for index in (2, 8))
    save("pcb", {"Frame 3 of 10": far, "Frame 9 of 10": near, "fuselab stack": small(result.image)})
    maps = {"Depth": result.depth / (len(files) - 1), "Confidence": result.confidence}
    save("pcb-maps", {name: small(values).clip(0, 1) for name, values in maps.items()})


def viewer_page() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Viewer(folder, DATA.absolute() / "stacks" / "pcb") as viewer,
        chromium() as browser,
    ):
        page = browser.new_page(viewport=LAPTOP)
        page.goto(viewer.address)
        settle(page)
        page.click("#zoom-in")
        page.click("#brush")
        page.mouse.move(1060, 380)
        page.keyboard.press("s")
        page.wait_for_timeout(500)
        drag(page, "#right", (0.52, 0.5), (0.56, 0.52))
        settle(page)
        page.screenshot(path=FOLDER / "viewer.jpg", quality=88)


def hairs_before_gravel() -> None:
    gravel = np.dstack([skimage.data.gravel()[:260, :400]] * 3) / np.float32(255)
    ones = np.ones((260, 400), np.float32)
    hairs = 0 * ones
    for x in range(20, 400, 60):
        cv2.ellipse(hairs, (x - 150, 260), (190, 330), 0, 270, 360, 1, 3)
    brown = np.float32([0.45, 0.3, 0.15]) * ones[..., None]
    scene = [Layer(gravel, ones, 0 * ones), Layer(brown, hairs, 4 * ones)]
    random = np.random.default_rng(0)
    frames = [expose(render(scene, focus, aperture=2), 1, random) for focus in range(4, -1, -1)]
    fused = (fuselab.fuse_stack(frames, prefer_near=choice).image for choice in (False, True))
    save("prefer-near", dict(zip(("Default", "--prefer-near"), fused, strict=True)))


def dusty_sensor() -> None:
    frames = shoot(7).dirty
    before, after = (fuselab.fuse_stack(frames, dust=dust).image for dust in (False, True))
    panels = {"One frame": frames[5], "--no-dust": before, "Default": after}
    save("dust", {name: cv2.resize(image, (400, 300)) for name, image in panels.items()})


def swaying_cup() -> None:
    colour = skimage.data.coffee()[20:380, 90:510] / np.float32(255)
    depth = np.tile(np.linspace(0, 7, 420), (360, 1))
    scene, random = [Layer(colour, np.ones_like(depth), depth)], np.random.default_rng(1)
    frames = []
    for focus in range(8):
        breeze = sway(depth.shape, 2.5 * (focus != 4), random)
        frames.append(expose(displaced(render(scene, focus, 0.7), breeze).clip(0, 1), 1, random))
    before, after = (
        fuselab.fuse_stack(frames, align=align, crop=False).image
        for align in ("homography", "auto")
    )
    save("wind", {"--align homography": before, "Default": after})


def glint_and_blades() -> None:
    """Each without the labels, as contrast alone would blend it, and with them."""
    ones, random = np.ones((130, 170), np.float32), np.random.default_rng(0)
    steel = np.float32(skimage.data.brick()[:130, :170, None] / (700, 640, 500))
    for place in (40, 40), (95, 75), (130, 35):
        cv2.circle(steel, place, 2, (6, 6, 6), cv2.FILLED)
    cat = Layer(skimage.data.chelsea()[:130, 100:270] / np.float32(255), ones, ones)

    def tuft() -> list[Layer]:
        blades = 0 * ones
        for x in range(45, 130, 14):
            cv2.line(blades, (x, 130), (x + int(random.integers(-7, 8)), 30), 1, 2, cv2.LINE_AA)
        return [cat, Layer(np.dstack([0.5 * ones, 0.85 * ones, 0.3 * ones]), blades, ones)]

    stacks = {
        "Wind": [render(tuft(), focus, 0.7) for focus in range(3)],
        "Glints": [render([Layer(steel, ones, 3 * ones)], focus, 2.5) for focus in range(7)],
    }
    panels = {}
    for name, stack in stacks.items():
        frames = [expose(frame, 1, random) for frame in stack]
        for way, add in ("by contrast alone", lambda *_: None), ("default", Labels.add):
            with mock.patch.object(Labels, "add", add):
                image = fuselab.fuse_stack(frames, align="none", subject="photo").image
            panels[f"{name}, {way}"] = image.repeat(2, 0).repeat(2, 1)
    save("labels", panels, 2)


def lifted_veil() -> None:
    gravel = np.dstack([skimage.data.gravel()[:200, :260]] * 3) / np.float32(255)
    ones = np.ones((200, 260), np.float32)
    stems = 0 * ones
    for x in range(20, 300, 55):
        cv2.ellipse(stems, (x - 150, 200), (170, 330), 0, 270, 360, 1, 12)
    fur = skimage.data.chelsea()[:200, 100:360] / np.float32(255)
    scene = [Layer(gravel, ones, 0 * ones), Layer(fur * np.float32([1, 0.6, 0.3]), stems, 5 * ones)]
    random = np.random.default_rng(0)
    frames = [expose(render(scene, focus, aperture=1), 1, random) for focus in range(6)]
    images = [fuselab.fuse_stack(frames, refine=choice).image for choice in (False, True)]
    images.append(expose(render(scene, 0, aperture=0), 0, random))
    crops = (image[50:150, 80:180].repeat(4, axis=0).repeat(4, axis=1) for image in images)
    save("refine", dict(zip(("Default", "--refine", "The truth"), crops, strict=True)))


def radiometric_files() -> None:
    """FLIR files from Nervengift's read_thermal.py and Wikimedia Commons, under CC0."""
    for name in ("flir_example", "tower"):
        path = DATA / "radiometric" / f"{name}.jpg"
        panels = {"salient": fuselab.fuse_thermal(path).image}
        for method in ("overlay", "detail"):
            panels[method] = fuselab.fuse_thermal(path, method=method, colour_bar=True).image
        height, width = panels["salient"].shape[:2]
        size = (480, 480 * height // width)
        small = {
            key: cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            for key, image in panels.items()
        }
        save(f"palettes-{name}", small)


def night_street() -> None:
    ir, visible = night_pair()

    def fused(**options: float | str) -> Array:
        return fuselab.fuse_thermal(ir, visible, **options).image

    panels = {"Infrared": ir, "Visible": visible, "max": fused(method="max"), "salient": fused()}
    save("night", panels, columns=2)
    crops = {f"--strength {s}": fused(strength=s)[170:430, 130:510] for s in (0, 1, 3)}
    save("night-strength", crops)


def papers_figure() -> None:
    with tempfile.TemporaryDirectory() as name:
        street, results = Path(name, "street"), Path(name, "results")
        for folder, image in zip(("ir", "vi"), night_pair(), strict=True):
            fuselab.write(street / folder / "night.png", image)
        figure = "night:296,248,80,68"
        fuselab.bench(street, results, methods="salient,gf,lap", metrics="en", figure=figure)
        fuselab.write(FOLDER / "figure.jpg", fuselab.read(results / "figure.png"), overwrite=True)


if __name__ == "__main__":
    bs_qebif_stages()
    pcb_stack()
    viewer_page()
    hairs_before_gravel()
    dusty_sensor()
    swaying_cup()
    glint_and_blades()
    lifted_veil()
    radiometric_files()
    night_street()
    papers_figure()
