"""The adaptive method as plain formulas over the whole stack at once, without the labels.

The streaming kernels are tested against it, and ``benchmarks/tune_adaptive.py`` differentiates it.
Images are ``(..., channels, rows, columns)`` tensors on 0..255.
"""

from functools import cache

import numpy as np
import torch

from fuselab._stack.adaptive import tuning

THREE, FIVE = (1, 2, 1), (1, 4, 6, 4, 1)


@cache
def blur_matrix(length, taps):
    mirrored = torch.eye(length)[np.pad(np.arange(length), len(taps) // 2, mode="reflect")]
    return sum(tap * mirrored[i : i + length] for i, tap in enumerate(taps)) / sum(taps)


def blur(image, taps=FIVE):
    return blur_matrix(image.shape[-2], taps) @ image @ blur_matrix(image.shape[-1], taps).T


def down(image):
    return (
        blur_matrix(image.shape[-2], FIVE)[::2] @ image @ blur_matrix(image.shape[-1], FIVE)[::2].T
    )


def up(image, like):
    rows, columns = (
        2 * blur_matrix(2 * image.shape[axis], FIVE)[: like.shape[axis], ::2] for axis in (-2, -1)
    )
    return rows @ image @ columns.T


def split(band):
    luma = band.mean(-3, keepdim=True)
    return luma, band - luma


def energy(part):
    return part.square().mean(-3, keepdim=True)


def plain_adaptive(frames, noise, constants):
    top = tuning.level_count(frames.shape[-2:])
    gaussians = [frames]
    for _ in range(top):
        gaussians.append(down(gaussians[-1]))

    def contrast(k):
        band = gaussians[k] - blur(gaussians[k], THREE)
        luma, chroma = split(3 * blur(band, THREE) if k == 0 else band)
        total = energy(luma) + constants["chroma_weights"][k] * energy(chroma)
        return (total / noise.luma + constants["floors"][k]).sqrt()

    focus = [contrast(0)]
    for k in range(1, top + 1):
        own = constants["scale_weights"][k - 1] * contrast(k) if k < 4 else 0
        focus.append(down(focus[-1]) + own)
    for k in range(top - 1, 0, -1):
        focus[k] = focus[k] + constants["context"][min(k, 3) - 1] * up(focus[k + 1], focus[k])
    weights = [
        (tuning.POWERS[min(k, 3)] * focus[max(k, 1)].log()).softmax(0) for k in range(top + 1)
    ]

    def shrink(band, k):
        kept = weights[k].square().sum(0)
        kept = down(kept) if k else kept
        variances = (
            tuning.removable(noise.luma, 255) * constants["luma_shrink"][k],
            noise.chroma * constants["chroma_shrink"][k],
        )
        result = 0
        for is_luma, part, variance in zip((True, False), split(band), variances, strict=True):
            seen, expected = down(energy(part)), kept * variance * tuning.BAND_NOISE[k]
            gain = 1 - expected.square() / (seen.square() + expected.square() + 1e-12)
            if is_luma:
                gain = gain.maximum((tuning.GRAIN / kept.sqrt()).clamp(max=1))
            if is_luma and k == 0:
                share = (weights[0] * focus[1]).sum(0) / focus[1].amax(0)
                lost = 1 / share.clamp(tuning.LEAST_KEPT, 1) - 1
                gain = gain * (1 + constants["restoring"][0] * lost * gain)
            result = result + part * up(gain, part)
        return result

    image = (weights[top] * gaussians[top]).sum(0)
    for k in range(top - 1, 0, -1):
        band = (weights[k] * (gaussians[k] - up(gaussians[k + 1], gaussians[k]))).sum(0)
        band = shrink(band, k) if k == 1 else band
        image = up(image, band) + band
    # The finest level is a running blend: each frame comes in by its share of the weight so far.
    logits = tuning.POWERS[0] * focus[1].log()
    blend = frames[0]
    for frame, share in zip(frames[1:], (logits - logits.logcumsumexp(0)).exp()[1:], strict=True):
        blend = blend + up(share, frame) * (frame - blend)
    finest = shrink(blend - up(down(blend), blend), 0)
    return (up(image, finest) + finest).clamp(frames.amin(0), frames.amax(0))
