"""Peak memory and speed of ``fuselab thermal`` on a video, and on one ten times as long."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import av
import cv2
import numpy as np

from common import FUSELAB, whole_process
from fuselab._core.arrays import Array
from fuselab._simulate.night import night_pair

RATE, IR_RATE = 30, 9
SECONDS = (5, 50)


def save(path: Path, frames: Iterable[Array], rate: int) -> Path:
    """Colour as H.264, and counts as lossless 16-bit FFV1."""
    with av.open(str(path), "w") as file:
        colour = path.suffix == ".mp4"
        track = file.add_stream("libx264" if colour else "ffv1", rate)
        track.codec_context.pix_fmt = "yuv420p" if colour else "gray16le"
        track.codec_context.options = {"preset": "ultrafast"} if colour else {}
        for index, pixels in enumerate(frames):
            if index == 0:
                track.codec_context.height, track.codec_context.width = pixels.shape[:2]
            picture = av.VideoFrame.from_ndarray(pixels, "rgb24" if colour else "gray16le")
            file.mux(track.encode(picture))
        file.mux(track.encode())
    return path


def panning(image: Array, seconds: int, rate: int) -> Iterable[Array]:
    """The scene slides by a tenth of its width a second."""
    for index in range(seconds * rate):
        yield np.roll(image, round(image.shape[1] * index / rate / 10), axis=1)


def main() -> None:
    ir, visible = night_pair()
    counts = 7000 + 4 * cv2.resize(ir, (320, 240), interpolation=cv2.INTER_AREA).astype(np.uint16)
    peaks = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seconds in (1, *SECONDS):
            videos = (
                save(folder / "ir.mkv", panning(counts, seconds, IR_RATE), IR_RATE),
                save(folder / "visible.mp4", panning(visible, seconds, RATE), RATE),
            )
            # Estimating the rig has a peak of its own, which could hide a growing one.
            flags = ["-o", folder / "fused.mp4", "--align", "none", "--overwrite"]
            took, peak = whole_process([*FUSELAB, "thermal", *videos, *flags])
            if seconds in SECONDS:  # the first run only warms the disk's cache
                peaks.append(peak)
                frames = seconds * RATE
                print(f"{frames} frames: {peak:.3f} GB, {frames / took:.0f} frames a second")
    print(f"ten times as long: {peaks[1] / peaks[0]:.3f} times the memory")


if __name__ == "__main__":
    main()
