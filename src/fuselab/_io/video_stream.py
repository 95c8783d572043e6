"""Reading videos from start to end in flat memory, and pairing two of them by time."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from .._core.arrays import Array, size_text
from .._core.errors import FuselabError, require
from .formats.video import PictureFormat, fraction, open_container, picture_track
from .formats.video_length import warn_if_cut_short
from .frame import naming_failures

_USUAL_RATE = Fraction(25)
_ROUNDING = 0.002  # Matroska keeps time stamps to a millisecond


@dataclass(frozen=True)
class VideoFrame:
    """One frame: its seconds since the video's first, and how to get its upright pixels."""

    time: Fraction
    load: Callable[[], Array]


class VideoStream:
    """A video's description, from its header and its first frame.

    Attributes:
        start: The first frame's time stamp, in seconds.
        rate: Frames a second; an average if the rate varies.
        duration: Seconds, as the header states them, or ``None``.
        pixel_aspect: A pixel's width over its height, as displayed.
        colour_tags: FFmpeg's codes for the primaries and the transfer curve.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._av = require("av", extra="video", purpose=f"{path}: reading video")
        with naming_failures(path), open_container(path) as container:
            track = picture_track(container, path)
            # AVI has only the order of decoding, and FFmpeg's guess at the rest can be jumbled.
            self._stamp = "dts" if container.format.name == "avi" else "pts"
            first = next(container.decode(track), None)
            if first is None:
                raise ValueError("no frame can be decoded")
            self._format = PictureFormat(first, path)
            self.shape, self.dtype = self._format.shape, self._format.dtype
            self._size = (first.height, first.width)
            self._stamped = getattr(first, self._stamp) is not None
            self._tick = fraction(track.time_base)
            self.start: Fraction = (getattr(first, self._stamp) or 0) * self._tick
            self.rate = fraction(track.guessed_rate or track.average_rate) or _USUAL_RATE
            self.duration: float | None = None
            if track.duration:
                self.duration = float(track.duration * self._tick)
            elif container.duration:  # Matroska states the time at which it ends
                self.duration = max(0.0, container.duration / self._av.time_base - self.start)
            aspect = fraction(track.sample_aspect_ratio) or Fraction(1)
            self.pixel_aspect = 1 / aspect if self._format.orientation > 4 else aspect
            self.colour_tags: tuple[int, int] = (first.color_primaries, first.color_trc)

    def frames(self, since: float = 0) -> Generator[VideoFrame, None, None]:
        """Frames in order of time, from a key frame near ``since`` seconds to the end."""
        with naming_failures(self.path), open_container(self.path) as container:
            track = picture_track(container, self.path)
            jump = since > 0 and self._stamped
            if jump:
                container.seek(int((self.start + since) / self._tick), stream=track)
            time, packets = None, 0
            for packet in container.demux(track):
                packets += packet.size > 0
                for picture in packet.decode():
                    time = self._time(getattr(picture, self._stamp), time)
                    if not jump and (picture.is_corrupt or packet.is_corrupt):
                        raise ValueError(f"at {float(time):.2f} s")
                    yield VideoFrame(time, partial(self._pixels, picture, time))
            if not jump:
                warn_if_cut_short(self.path, packets, track)

    def _time(self, stamp: int | None, previous: Fraction | None) -> Fraction:
        """A frame with no stamp, or one that runs backward, follows the last at the usual rate."""
        stated = None if stamp is None else stamp * self._tick - self.start
        if previous is None:
            return stated or Fraction(0)
        return stated if stated is not None and stated > previous else previous + 1 / self.rate

    def _pixels(self, picture: Any, time: Fraction) -> Array:
        name = f"{self.path}, at {float(time):.2f} s"
        if (size := (picture.height, picture.width)) != self._size:
            raise FuselabError(
                f"{name}: changes from {size_text(self._size)} to {size_text(size)}",
                "cut the video there",
            )
        return self._format.pixels(picture, name)


def paired_frames(
    lead: VideoStream, other: VideoStream, offset: float, since: float = 0
) -> Generator[tuple[VideoFrame, VideoFrame | None], None, None]:
    """Each frame of ``lead``, with the nearest of ``other``, which began ``offset`` seconds later.

    The partner is ``None`` before ``other`` begins and after it ends.
    """
    period = float(1 / other.rate)
    other_since = since - offset if since else 0
    with closing(lead.frames(since)) as leads, closing(other.frames(other_since)) as others:
        nearest, following = next(others, None), next(others, None)
        begins = float(nearest.time) - min(period, float(1 / lead.rate)) / 2 if nearest else 0
        for frame in leads:
            time = frame.time - offset
            while nearest and following and following.time - time < time - nearest.time:
                period = float(following.time - nearest.time)
                nearest, following = following, next(others, None)
            # Like any frame, the last is on show for as long as the one before it was.
            ended = not nearest or (not following and time > nearest.time + period - _ROUNDING)
            yield frame, None if ended or time < begins - _ROUNDING else nearest
