"""Writing a video that ordinary players open: 8-bit 4:2:0, in H.264 or VP9."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .._core.arrays import Array
from .._core.errors import FuselabError, require
from .output import Drafts
from .video_stream import VideoStream
from .write import QUALITY

_CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
_TICK = Fraction(1, 90_000)
_THREADS = 4  # fixed, because the encoders' bytes depend on it
_BT709, _LIMITED_RANGE = 1, 1


def video_container(path: Path) -> str:
    if path.suffix.lower() not in _CONTAINERS:
        raise FuselabError(
            f"{path}: two videos make a video", f"end it in {', '.join(_CONTAINERS)}"
        )
    return _CONTAINERS[path.suffix.lower()]


def write_video(
    drafts: Drafts,
    path: Path,
    frames: Iterable[tuple[Fraction, Array]],
    *,
    like: VideoStream,
    quality: int = QUALITY,
) -> None:
    """Encode 8-bit frames of ``like``'s size, each at its time in seconds, as they come."""
    av = require("av", extra="video", purpose=f"{path}: writing video")
    options = {"fflags": "+bitexact", "movflags": "+faststart"}
    with drafts.create(path) as temporary:
        try:
            with av.open(str(temporary.absolute()), "w", video_container(path), options) as file:
                track = _add_track(file, like, quality)
                converter = av.video.reformatter.VideoReformatter()
                stamp = -1
                for time, pixels in frames:
                    picture = _picture(av, converter, pixels)
                    stamp = max(stamp + 1, round(time / _TICK))
                    picture.pts, picture.time_base = stamp, _TICK
                    file.mux(track.encode(picture))
                file.mux(track.encode())
        except av.FFmpegError as error:  # its text would name the temporary file
            raise OSError(error.errno, error.strerror) from error
        except av.codec.codec.UnknownCodecError as error:
            raise OSError(f"FFmpeg has no {error} encoder") from error


def _add_track(file: Any, like: VideoStream, quality: int) -> Any:
    if file.format.name == "webm":
        codec, worst, options = "libvpx-vp9", 63, {"b": "0", "cpu-used": "5", "row-mt": "1"}
    else:
        codec, worst, options = "libx264", 51, {"preset": "veryfast"}
    options["crf"] = str(round(np.interp(quality, [1, 100], [worst, 14])))
    track = file.add_stream(codec, like.rate, options, time_base=_TICK)
    encoder = track.codec_context
    encoder.height, encoder.width = (side + side % 2 for side in like.shape[:2])
    encoder.pix_fmt, encoder.sample_aspect_ratio = "yuv420p", like.pixel_aspect
    encoder.colorspace, encoder.color_range = _BT709, _LIMITED_RANGE
    encoder.color_primaries, encoder.color_trc = like.colour_tags
    encoder.thread_type, encoder.thread_count = "FRAME", _THREADS
    return track


def _picture(av: Any, converter: Any, pixels: Array) -> Any:
    """4:2:0 needs even sides, so an odd one repeats its last row or column."""
    if pixels.ndim == 2:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    height, width = pixels.shape[:2]
    even = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    flags = av.video.reformatter.Interpolation
    return converter.reformat(
        av.VideoFrame.from_ndarray(even, format="rgb24"),
        format="yuv420p",
        dst_colorspace="ITU709",
        dst_color_range="MPEG",
        interpolation=flags.BICUBIC | flags.ACCURATE_RND | flags.FULL_CHR_H_INP,
    )
