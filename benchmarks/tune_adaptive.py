"""Fit the adaptive method's constants on simulated stacks.

Writes ``src/fuselab/_stack/adaptive/tuned.json``. The surfaces are LIVE's photos and scikit-image's
RGB-D motorcycle; no stack that the method is judged on is read. It takes about two minutes.
"""

import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch

import fuselab
from common import DATA
from fuselab._align.warp import warp
from fuselab._core.arrays import Array
from fuselab._core.work import ordered_map
from fuselab._filters.planes import from_planes
from fuselab._simulate.defocus import Layer, expose, render
from fuselab._simulate.samples import motorcycle_scene
from fuselab._stack.adaptive.noise import Noise, estimate_noise, sample_blocks
from fuselab._stack.adaptive.tuning import TUNED_FILE
from simulation.scenes import flatten, random_scene

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from plain_adaptive import plain_adaptive

SIZE = 160
STACKS, HELD_OUT = 400, 60
STEPS = 1360
START = {
    "scale_weights": [0.4, 0.7, 0.2],
    "chroma_weights": [0.4, 1.7, 4.0, 3.5],
    "floors": [2.0, 1.4, 1.3, 0.2],
    "context": [0.4, 0.6, 0.6],
    "luma_shrink": [1.9, 1.7],
    "chroma_shrink": [2.9, 1.8],
    "restoring": [2.0],
}


@dataclass
class Stack:
    frames: Array
    truth: Array
    noise: Noise


def scene(photos: list[Array], real: Layer, far: int, random: np.random.Generator) -> list[Layer]:
    kind = random.random()
    if kind > 0.85:  # the macro photographer's usual: lit subjects before a dark, distant backdrop
        backdrop, *subjects = random_scene(photos, SIZE, far, random)
        dark = cv2.GaussianBlur(random.uniform(0.05, 0.3) * backdrop.colour, (0, 0), 12)
        return [replace(backdrop, colour=dark), *subjects]
    if kind < 0.5:
        layers = random_scene(photos, SIZE, far, random)
        return [flatten(layers)] if kind < 0.2 else layers
    side = int(random.uniform(SIZE, 330))
    top, left = (random.integers(length - side) for length in real.depth.shape)
    area, size = np.s_[top : top + side, left : left + side], (SIZE, SIZE)
    colour = cv2.resize(real.colour[area], size, interpolation=cv2.INTER_AREA)
    depth = cv2.resize(real.depth[area], size, interpolation=cv2.INTER_NEAREST_EXACT)
    contrast = random.uniform(0.3, 1)
    colour = contrast * colour[..., random.permutation(3)] + (1 - contrast) * random.random(3)
    return [Layer(colour.astype(np.float32), np.ones(size, np.float32), depth * far)]


def simulate(photos: list[Array], real: Layer, seed: int) -> Stack:
    """A stack with a random length, aperture, lens softness, noise, compression and resampling."""
    random = np.random.default_rng(seed)
    count = int(random.choice([2, 3, 8, 8, 12, 12, 12]))
    layers = scene(photos, real, count - 1, random)
    aperture = np.exp(random.uniform(np.log(0.5), np.log(2.4)))
    if count <= 3:  # whoever takes so few frames focuses them on the subjects
        layers = [replace(x, depth=0.7 * np.rint(x.depth) + 0.3 * x.depth) for x in layers]
        aperture = random.uniform(2, 5) / (count - 1) ** 0.5
    softness = random.choice([0, 0, 0, 0.5, 0.8, 1.5, 2.5])
    sigma = np.exp(random.uniform(np.log(0.4), np.log(8)))
    compressed, resampled = random.random(2) < (0.25, 0.4)

    def photograph(focus: int, aperture: float) -> Array:
        image = render(layers, focus, aperture * max(1, softness), 0.5 if softness > 1 else 0.25)
        return cv2.GaussianBlur(image**2.2, (0, 0), softness) ** (1 / 2.2) if softness else image

    originals, frames = [], []
    for focus in range(count):
        clean = photograph(focus, aperture)
        frame = expose(clean, sigma, random)
        if compressed:
            frame = cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 92])[1], -1)
        originals.append(frame)
        if resampled and focus != count // 2:  # alignment smooths noise, by more in some places
            zoom = 1 + 0.004 * (focus - count // 2)
            move = np.array([[zoom, 0, random.random()], [0, zoom, random.random()], [0, 0, 1]])
            grain = frame - 255 * clean + 500
            grain = from_planes(warp(grain, move, frame.shape, np.ones(3), (0.0, 1000.0))) - 500
            frame = np.clip(np.rint(255 * clean + grain), 0, 255).astype(np.uint8)
        frames.append(frame)
    noise = estimate_noise(sample_blocks(originals[0]), sample_blocks(originals[-1]))
    return Stack(np.array(frames), 255 * photograph(0, 0), noise)


def psnr(stack: Stack, logs: dict[str, torch.Tensor], turns: int = 0) -> torch.Tensor:
    frames, truth = (
        torch.tensor(image, dtype=torch.float32).movedim(-1, -3).rot90(turns, (-2, -1))
        for image in (stack.frames, stack.truth)
    )
    constants = {name: value.exp() for name, value in logs.items()}
    error = (plain_adaptive(frames, stack.noise, constants) - truth).square().mean()
    return 10 * torch.log10(255**2 / (error + 1 / 12))  # the twelfth is rounding to 8 bits


def main() -> None:
    photos = [fuselab.read(path) for path in sorted((DATA / "live/refimgs").iterdir())]
    real = motorcycle_scene(1)
    stacks = list(ordered_map(lambda seed: simulate(photos, real, seed), range(STACKS)))
    unseen, training = stacks[:HELD_OUT], stacks[HELD_OUT:]
    logs = {name: torch.tensor(value).log().requires_grad_() for name, value in START.items()}
    optimiser = torch.optim.Adam(logs.values(), 0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for step in range(STEPS):
        turns, index = divmod(step, len(training))
        optimiser.zero_grad()
        (-psnr(training[index], logs, turns)).backward()
        torch.nn.utils.clip_grad_norm_(logs.values(), 1)
        optimiser.step()
        schedule.step()
    logs = {name: value.detach() for name, value in logs.items()}
    print(f"Held-out PSNR: {np.mean([psnr(stack, logs) for stack in unseen]):.2f} dB")
    tuned = {name: value.exp().double().numpy().round(3).tolist() for name, value in logs.items()}
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in tuned.items())
    TUNED_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
