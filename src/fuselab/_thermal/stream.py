"""Fusing a live camera's frames, one pair after another."""

from typing import Any

import cv2
import numpy as np

from .._align.rig import Rig
from .._core.arrays import Array, FilePath, check_image
from .._core.errors import Advice, FuselabError
from .._core.options import check_choice
from .._core.temperature import UNITS
from .._filters.fill import without_nan
from .fuser import ThermalFuser
from .heat import mended
from .methods import DEFAULT_THERMAL_METHOD
from .registration import find_rig
from .settings import ThermalSettings

_NAMES = ("the infrared frame", "the visible frame")


class ThermalStream:
    """Fuses frame after frame from one pair of cameras, without flicker and in constant memory.

    It aligns once, on the first pair. Its range then follows the scene so slowly that nothing
    else changes visibly when something hot enters.

    Args:
        method: A name from ``fuselab list``.
        align: As for ``fuse_thermal``.
        transform: A saved rig, or a 3x3 matrix, in place of aligning.
        points: A CSV file of matching points to align by.
        polarity: How the infrared frames show heat: ``white-hot`` or ``black-hot``.
        colour_from: ``visible``, or ``ir`` to keep the infrared frames' colours.
        data_range: The visible frames' white, for 12-bit data or floats outside 0..1.
        palette: For ``overlay`` and ``detail``: ``iron``, or a Matplotlib colour map.
        range: The infrared values at the two ends of the scale; by default they follow the scene.
        colour_bar: Draw the scale, and mark the hottest and coldest spots.
        celsius: The infrared frames are in degrees Celsius, which the colour bar then says.
        channel_order: ``rgb``, or ``bgr`` for OpenCV's frames; ``rgba`` or ``bgra`` if they have
            a fourth channel. The result has the same order, without that channel.
        mend_dead_pixels: Replace lone pixels that are far from all their neighbours. A distant
            target can look the same. Lone pixels of NaN are always filled in.
        frame_rate: Frames a second, by which the range's steadiness is timed.
        **options: The method's own options, such as ``strength`` or ``above``.

    Raises:
        FuselabError: An option cannot be used.

    Examples:
        >>> import numpy as np, fuselab
        >>> stream = fuselab.ThermalStream(method="overlay", above=40, align="none")
        >>> ir, visible = np.full((24, 32), 20.0), np.zeros((240, 320, 3), np.uint8)
        >>> ir[10:14, 10:14] = 60
        >>> image = stream.fuse(ir, visible)
        >>> bool(image[120, 120].max() > 200), image[0, 0].tolist()
        (True, [0, 0, 0])
    """

    def __init__(
        self,
        *,
        method: str = DEFAULT_THERMAL_METHOD,
        align: str | None = None,
        transform: Array | FilePath | None = None,
        points: FilePath | None = None,
        polarity: str = "white-hot",
        colour_from: str = "visible",
        data_range: float | None = None,
        palette: str | None = None,
        range: tuple[float, float] | None = None,
        colour_bar: bool = False,
        celsius: bool = False,
        channel_order: str = "rgb",
        mend_dead_pixels: bool = False,
        frame_rate: float = 30.0,
        **options: Any,
    ) -> None:
        settings = ThermalSettings(
            method=method,
            options=options,
            polarity=polarity,
            colour_from=colour_from,
            data_range=data_range,
            align=align,
            transform=transform,
            points=points,
            palette=palette,
            range=range,
            colour_bar=colour_bar,
            unit="celsius" if celsius else None,
        )
        settings.check()
        check_choice(channel_order, ("rgb", "bgr", "rgba", "bgra"), "channel order")
        if not 0 < frame_rate < np.inf:
            raise FuselabError(f"the frame rate must be a positive number, not {frame_rate}")
        self._pairs = PairStream(settings)
        self._order, self._mends, self._interval = channel_order, mend_dead_pixels, 1 / frame_rate

    def fuse(self, ir: Array, visible: Array) -> Array:
        """Fuse the next pair.

        Args:
            ir: Counts, degrees or levels, of the same size each time.
            visible: Gray or colour, of the same size each time.

        Returns:
            An image of the visible frame's size and type.

        Raises:
            FuselabError: A frame cannot be used. The stream can go on with the next pair.
        """
        ir = check_image(self._as_rgb(ir, _NAMES[0]), _NAMES[0], allow_nan=True)
        if self._mends:
            ir = np.where(np.isnan(ir), ir, mended(without_nan(ir)))
        visible = check_image(self._as_rgb(visible, _NAMES[1]), _NAMES[1])
        image = self._pairs.fuse(ir, visible, self._interval)
        return _reversed(image) if image.ndim == 3 and self._order[0] == "b" else image

    def _as_rgb(self, frame: Array, name: str) -> Array:
        frame = np.asarray(frame)
        if frame.shape[2:] not in ((3,), (4,)):
            return frame
        if frame.shape[2] > len(self._order):
            raise FuselabError(
                f"{name}: has four channels",
                Advice("say which, with {channel_order}", channel_order="bgra"),
            )
        return _reversed(frame) if self._order[0] == "b" else frame[..., :3]


def _reversed(frame: Array) -> Array:
    """The first three channels, from the last to the first."""
    if frame.dtype not in (np.uint8, np.uint16, np.float32):
        return frame[..., 2::-1].copy()  # OpenCV cannot draw on a reversed view
    return cv2.cvtColor(frame, cv2.COLOR_BGRA2RGB if frame.shape[2] == 4 else cv2.COLOR_BGR2RGB)


class PairStream:
    """What a live stream and a video share: one rig, and a fuser that remembers."""

    def __init__(self, settings: ThermalSettings, names: tuple[str, str] = _NAMES) -> None:
        self._settings, self._names, self._unit = (
            settings,
            names,
            UNITS[settings.unit].symbol if settings.unit else "",
        )
        self._fuser = ThermalFuser(settings)
        self._rig: Rig | None = None

    def fuse(self, ir: Array, visible: Array, elapsed: float) -> Array:
        """``elapsed`` is the seconds since the previous pair."""
        if self._rig is None:
            self._rig = find_rig(
                self._settings, ir.shape, visible.shape, [(ir, visible)], self._names[0]
            )
        self._rig.check_sizes(ir.shape, visible.shape, self._names[0])
        return self._fuser.fuse(
            ir,
            visible,
            self._rig,
            names=self._names,
            elapsed=elapsed,
            unit=self._unit,
        )
