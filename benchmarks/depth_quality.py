"""The depth map's mean error in frames, on the rendered stacks and on a simulated ramp."""

import numpy as np
import skimage.data

import fuselab
from common import DATA, median_time
from fuselab._simulate.defocus import Layer, expose, render
from fuselab._stack.fusion import Observer
from fuselab._stack.open import open_source
from fuselab._stack.run import Run
from fuselab._stack.settings import StackSettings

INNER = np.s_[20:-20, 20:-20]


def ramp_error(aperture: float) -> float:
    colour = np.dstack([skimage.data.gravel()[:256, :384]] * 3) / np.float32(255)
    depth = np.tile(np.linspace(1, 10, 384), (256, 1))
    scene, random = [Layer(colour, np.ones(depth.shape), depth)], np.random.default_rng(0)
    frames = [expose(render(scene, focus, aperture, 0.1), 1, random) for focus in range(12)]
    return float(np.abs(fuselab.fuse_stack(frames, align="none").depth - depth)[INNER].mean())


def main() -> None:
    for kind in ("clean", "noisy", "handheld"):
        errors = []
        for scene in sorted(DATA.glob(f"truth/{kind}-*")):
            depth = fuselab.fuse_stack(scene / "frames", crop=False).depth
            errors.append(np.abs(depth - fuselab.read(scene / "depth.png") / 1000)[INNER].mean())
        print(f"{kind}: {np.mean(errors):.3f}", np.round(errors, 3))
    for aperture in (0.6, 1.0, 2.0):
        print(f"A ramp, with {aperture} pixels of blur a frame: {ramp_error(aperture):.3f}")

    def without_maps() -> None:
        settings = StackSettings()
        source = open_source(DATA / "stacks/pcb", settings)
        Run.start(source, settings).fuse(source, settings, Observer(), maps=False)

    plain = median_time(without_maps)
    ready = median_time(lambda: fuselab.fuse_stack(DATA / "stacks/pcb"))
    read = median_time(lambda: fuselab.fuse_stack(DATA / "stacks/pcb").depth)
    print(
        f"pcb, {plain:.2f} s: depth unread {ready / plain:.2f}, read {read / plain:.2f} times that"
    )


if __name__ == "__main__":
    main()
