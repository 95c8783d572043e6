"""Video files, through FFmpeg."""

import threading
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError, require
from ..._core.work import thread_count
from ..frame import Frame, displayed, displayed_shape, naming_failures
from .video_length import MATROSKA, warn_if_cut_short

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".mpg", ".wmv")
# The signs of a display matrix's linear part, for each EXIF orientation.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
_PIXEL_FORMATS = {
    (False, False): "gray",
    (False, True): "gray16le",
    (True, False): "rgb24",
    (True, True): "rgb48le",
}


def has_video_signature(start: bytes) -> bool:
    return (
        start.startswith(MATROSKA)
        or start.startswith(b"AVI ", 8)
        or (start.startswith((b"ftyp", b"moov", b"mdat"), 4) and start[8:12] != b"avif")
    )


def open_video(path: Path) -> list[Frame]:
    video = _Video(path)
    shape, dtype = video.format.shape, video.format.dtype
    return [
        Frame(f"{path}, frame {i}", shape, dtype, partial(video.load, i), full_range=True)
        for i in range(len(video.stamps))
    ]


def picture_track(container: Any, path: Path) -> Any:
    stream = container.streams.best("video")
    if stream is None:
        raise FuselabError(f"{path}: has no picture track", "give a video or images")
    if stream.height:  # otherwise the first picture tells
        displayed_shape(path, stream.height, stream.width, colour=True)
    stream.thread_type = "AUTO"
    return stream


class PictureFormat:
    """How a video's pictures become upright arrays, as its first picture tells."""

    def __init__(self, picture: Any, path: Path) -> None:
        self.orientation = 1
        if (matrix := picture.side_data.get("DISPLAYMATRIX")) is not None:
            a, b, _, c, d = np.sign(np.frombuffer(bytes(matrix), np.int32)[:5]).tolist()
            self.orientation = _ORIENTATIONS.get((a, b, c, d), 1)
        colour = not picture.format.name.startswith("gray")
        deep = picture.format.components[0].bits > 8
        self._name = _PIXEL_FORMATS[colour, deep]
        self.dtype = np.dtype(np.uint16 if deep else np.uint8)
        self.shape = displayed_shape(
            path, picture.height, picture.width, colour=colour, orientation=self.orientation
        )

    def pixels(self, picture: Any, name: str) -> Array:
        from av.video.reformatter import Interpolation as Flags
        from av.video.reformatter import VideoReformatter

        with naming_failures(name):
            # A picture's own converter is not safe to share between threads.
            converted = VideoReformatter().reformat(
                picture,
                format=self._name,
                interpolation=Flags.BICUBIC | Flags.ACCURATE_RND | Flags.FULL_CHR_H_INT,
            )
            pixels = converted.to_ndarray()
        return displayed(pixels, name, self.orientation)


class _Video:
    """One decoder that runs forward, and jumps to a key frame only where that is shorter."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._av = require("av", extra="video", purpose=f"{path}: reading video")
        self._lock = threading.Lock()
        self._window = 4 + 2 * thread_count()
        self._recent: dict[int, Any] = {}
        self._decoder: Iterator[tuple[int, Any]] = iter(())
        self._next: int | None = None
        self.stamps: list[int | None] = []
        self._keys = [0]
        self._survey()
        if None in self.stamps or len(set(self.stamps)) < len(self.stamps):
            self._keys = [0]  # after a jump, only its time stamp tells which frame arrived

    def load(self, index: int) -> Array:
        name = f"{self._path}, frame {index}"
        with naming_failures(name), self._lock:
            picture = self._picture(index)
        return self.format.pixels(picture, name)

    def _survey(self) -> None:
        """Decode once, because containers count packets, and not every packet is a picture."""
        with self._av.open(str(self._path.absolute())) as container:
            stream = picture_track(container, self._path)
            packets = 0
            for packet in container.demux(stream):
                packets += packet.size > 0
                for picture in packet.decode():
                    if picture.is_corrupt or packet.is_corrupt:
                        raise ValueError(f"at frame {len(self.stamps)}")
                    if not self.stamps:
                        self.format = PictureFormat(picture, self._path)
                    elif picture.key_frame:
                        self._keys.append(len(self.stamps))
                    self.stamps.append(picture.pts)
            if not self.stamps:
                raise ValueError("no frame can be decoded")
            warn_if_cut_short(self._path, packets, stream.frames)

    def _picture(self, index: int) -> Any:
        if index in self._recent:
            return self._recent[index]
        key = bisect_right(self._keys, index) - 1
        if self._next is None or not self._keys[key] - self._window <= self._next <= index:
            self._decoder = _decode_from(self._path, self._keys[: key + 1], self.stamps)
        self._next = None
        for place, picture in self._decoder:
            # Threads ask slightly out of order; the last few pictures spare them a jump back.
            self._recent[place] = picture
            if len(self._recent) > self._window:
                del self._recent[next(iter(self._recent))]
            if place == index:
                self._next = index + 1
                return picture
        raise EOFError("the frame is missing")


def _decode_from(path: Path, keys: list[int], stamps: list[Any]) -> Iterator[tuple[int, Any]]:
    """Pictures and their indices, from the last of ``keys`` on.

    This is no method, because a cycle of references would keep the file open and the decoder's
    threads alive, and a forked process that collected them would wait for those threads for ever.
    """
    import av

    with av.open(str(path.absolute())) as container:
        stream = picture_track(container, path)
        start, arrived = keys[-1], False
        if start == 0:
            yield from enumerate(container.decode(stream))
            return
        container.seek(stamps[start], stream=stream)
        indices = {stamp: index for index, stamp in enumerate(stamps)}
        for picture in container.decode(stream):
            place = indices.get(picture.pts, -1)
            arrived = arrived or place == start
            if arrived:
                yield place, picture
            elif place > start:
                break
    if not arrived:  # transport streams have no index, and a jump can land late
        yield from _decode_from(path, keys[:-1], stamps)
