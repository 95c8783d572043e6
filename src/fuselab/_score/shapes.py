"""The shape of a batch of images, which scoring and the losses ask for alike."""

from .._core.errors import FuselabError


def check_batch_shape(name: str, shape: tuple[int, ...], fused_shape: tuple[int, ...]) -> None:
    if len(shape) != 4 or shape[1] not in (1, 3) or 0 in shape:
        raise FuselabError(f"{name}: has shape {shape}", "give (N, 1, H, W) or (N, 3, H, W)")
    if shape[0] != fused_shape[0] or shape[2:] != fused_shape[2:]:
        raise FuselabError(
            f"{name}: has shape {shape}, but fused has {fused_shape}",
            "give as many images, of one size",
        )
