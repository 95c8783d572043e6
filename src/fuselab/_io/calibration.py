"""What a microscope says of its axes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    """Each part is ``None`` or empty where the file does not state it.

    Attributes:
        pixel_size: A pixel's width and height in micrometres.
        interval: Seconds between time points.
        z_step: Micrometres between slices.
    """

    pixel_size: tuple[float, float] | None = None
    interval: float | None = None
    channel_names: tuple[str, ...] = ()
    z_step: float | None = None
