"""Small videos for tests, written and read with PyAV alone."""

from fractions import Fraction

import av
import numpy as np


def save_video(path, frames, rate=10, *, times=None, codec="ffv1", rotation=0, options=None):
    """FFV1 and PNG are lossless. ``times`` are seconds, for a variable rate or a late start."""
    first = frames[0]
    given = "rgb24" if first.ndim == 3 else "gray16le" if first.dtype == np.uint16 else "gray"
    unit = Fraction(1, 1000) if times is not None else 1 / Fraction(rate)
    with av.open(str(path), "w") as file:
        track = file.add_stream(codec, rate, options, time_base=unit)
        track.codec_context.height, track.codec_context.width = first.shape[:2]
        formats = {"ffv1": {"rgb24": "bgr0"}.get(given, given), "png": given}
        track.codec_context.pix_fmt = formats.get(codec, "yuv420p")
        if rotation:
            track.set_display_rotation(rotation)
        for index, pixels in enumerate(frames):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format=given)
            picture.pts = index if times is None else round(times[index] / unit)
            picture.time_base = unit
            file.mux(track.encode(picture))
        file.mux(track.encode())
    return path


def load_video(path):
    """The frames' times, and the frames in RGB as floats."""
    with av.open(str(path)) as file:
        pictures = list(file.decode(video=0))
        frames = [picture.to_ndarray(format="rgb24") for picture in pictures]
        return [picture.time for picture in pictures], np.array(frames, float)
