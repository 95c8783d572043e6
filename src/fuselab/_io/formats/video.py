"""Video files, through FFmpeg."""

import threading
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError, require
from ..._core.work import thread_count
from ..colour import cicp_of, profile_from_cicp
from ..frame import Frame, check_counts, displayed, displayed_shape, naming_failures
from ..metadata import Metadata
from .video_length import MATROSKA, warn_if_cut_short

SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".mpg", ".wmv", ".ts"),
    *(".mpeg", ".m2v", ".vob", ".h264", ".264", ".h265", ".265", ".hevc", ".3gp", ".flv", ".mxf"),
    *(".ogv", ".asf", ".dv", ".y4m"),
)
# FFmpeg also plays text, single pictures, and lists that name other files or hosts.
_NOT_VIDEO = ("tty", "bin", "image2", "concat", "hls", "dash", "sdp", "imf")
_UNSPECIFIED = 2
_HD_WIDTH, _SD_HEIGHT = 1280, 576
_MOST_STRETCH = 4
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


def is_video(path: Path, start: bytes) -> bool:
    """Without a known mark or name FFmpeg decides, if it is installed."""
    if (
        start.startswith(MATROSKA)
        or start.startswith(b"AVI ", 8)
        or start.startswith((b"ftyp", b"moov", b"mdat"), 4)
        or path.suffix.lower() in SUFFIXES
    ):
        return True
    try:
        with open_container(path) as container:
            return bool(container.streams.video)
    except Exception:  # whatever the reason, it is not a video that can be used
        return False


@contextmanager
def open_container(path: Path) -> Iterator[Any]:
    av = require("av", extra="video", purpose=f"{path}: reading video")
    # Titles in an old encoding are no reason to refuse the pictures, as PyAV 18 would.
    lenient = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    options = {"protocol_whitelist": "file"}
    try:
        with av.open(str(path.absolute()), options=options, **lenient) as container:
            if container.format.name in _NOT_VIDEO or container.format.name.endswith("_pipe"):
                raise FuselabError(f"{path}: is not a video", "give a video file itself")
            yield container
    except (av.error.DecoderNotFoundError, av.error.PatchWelcomeError) as error:
        raise NotImplementedError(error.strerror) from error


def fraction(ratio: Any) -> Fraction:
    """PyAV's own kind of ratio, or ``None``, as a fraction that is 0 where nothing is stated."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


def open_video(path: Path, *, stretch: bool) -> list[Frame]:
    video = _Video(path, stretch)
    form = video.format.shape, video.format.dtype
    return [
        Frame(
            f"{path}, frame {i}",
            *form,
            partial(video.load, i),
            video.format.metadata,
            full_range=True,
        )
        for i in range(len(video.stamps))
    ]


def picture_track(container: Any, path: Path) -> Any:
    stream = container.streams.best("video")
    if stream is None:
        raise FuselabError(f"{path}: has no picture track", "give a video or images")
    if (decoder := stream.codec_context) is None:
        raise NotImplementedError("a codec that FFmpeg lacks")
    if decoder.height:  # otherwise the first picture tells
        displayed_shape(path, decoder.height, decoder.width, colour=True)
    decoder.thread_type = "AUTO"
    return stream


class PictureFormat:
    """How a video's pictures become upright arrays, as its first picture tells."""

    def __init__(self, picture: Any, path: Path, pixel_aspect: Fraction | None = None) -> None:
        """With a ``pixel_aspect``, oblong pixels are stretched square."""
        self.orientation = 1
        if (matrix := picture.side_data.get("DISPLAYMATRIX")) is not None:
            a, b, _, c, d = np.sign(np.frombuffer(bytes(matrix), np.int32)[:5]).tolist()
            self.orientation = _ORIENTATIONS.get((a, b, c, d), 1)
        colour = not picture.format.name.startswith("gray")
        deep = picture.format.components[0].bits > 8
        self._name = _PIXEL_FORMATS[colour, deep]
        self.dtype = np.dtype(np.uint16 if deep else np.uint8)
        height, width = picture.height, picture.width
        # Players take untagged HD for BT.709, and FFmpeg takes everything untagged for BT.601.
        is_hd = width >= _HD_WIDTH or height > _SD_HEIGHT
        self._conversion: dict[str, Any] = {}
        if picture.colorspace == _UNSPECIFIED and is_hd:
            self._conversion["src_colorspace"] = "ITU709"
        if (
            pixel_aspect
            and pixel_aspect != 1
            and 1 / _MOST_STRETCH <= pixel_aspect <= _MOST_STRETCH
        ):
            height, width = (
                round(height / min(pixel_aspect, 1)),
                round(width * max(pixel_aspect, 1)),
            )
            self._conversion |= {"height": height, "width": width}
        self.shape = displayed_shape(
            path, height, width, colour=colour, orientation=self.orientation
        )
        self._cicp = cicp_of(picture.color_primaries, picture.color_trc)

    def metadata(self) -> Metadata:
        icc = profile_from_cicp(self._cicp, colour=len(self.shape) == 3)
        return Metadata(icc=icc, cicp=self._cicp)

    def pixels(self, picture: Any, name: str) -> Array:
        from av.video.reformatter import Interpolation as Flags
        from av.video.reformatter import VideoReformatter

        with naming_failures(name):
            # A picture's own converter is not safe to share between threads.
            converted = VideoReformatter().reformat(
                picture,
                format=self._name,
                interpolation=Flags.BICUBIC | Flags.ACCURATE_RND | Flags.FULL_CHR_H_INT,
                **self._conversion,
            )
            pixels = converted.to_ndarray()
        return displayed(pixels, name, self.orientation)


class _Video:
    """One decoder that runs forward, and jumps to a key frame only where that is shorter."""

    def __init__(self, path: Path, stretch: bool) -> None:
        self._path, self._stretch = path, stretch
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
        with open_container(self._path) as container:
            stream = picture_track(container, self._path)
            packets, aspect = 0, fraction(stream.sample_aspect_ratio) if self._stretch else None
            for packet in container.demux(stream):
                packets += packet.size > 0
                for picture in packet.decode():
                    if picture.is_corrupt or packet.is_corrupt:
                        raise ValueError(f"at frame {len(self.stamps)}")
                    if not self.stamps:
                        self.format = PictureFormat(picture, self._path, aspect)
                    elif picture.key_frame:
                        self._keys.append(len(self.stamps))
                    self.stamps.append(picture.pts)
                    check_counts(self._path, slices=len(self.stamps))
            if not self.stamps:
                raise ValueError("no frame can be decoded")
            warn_if_cut_short(self._path, packets, stream)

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
    with open_container(path) as container:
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
