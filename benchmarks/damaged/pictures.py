"""Small sound image and video files, as cameras and other programs write them."""

import io
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from fuselab._core.arrays import Array

HEIGHT, WIDTH = 48, 64
_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
    b'syntax-ns#"><rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"/>'
    b"</rdf:RDF></x:xmpmeta>"
)
# None of the dependencies encodes HEIF.
HEIF = Path(__file__).parents[2] / "tests" / "io" / "files"


def frames(count: int = 3) -> Array:
    """One texture, with another band in focus in each frame."""
    noise = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    sharp = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 1), None, 0, 255, cv2.NORM_MINMAX)
    stack = np.array([cv2.GaussianBlur(sharp, (0, 0), 1.5)] * count)
    for frame, band in zip(stack, np.array_split(np.arange(WIDTH), count), strict=True):
        frame[:, band] = sharp[:, band]
    return stack


def photo(kind: str, mode: str = "RGB", index: int = 0, **options: Any) -> bytes:
    exif = Image.Exif()
    exif.update({271: "Acme", 274: 1, 282: 72.0, 283: 72.0, 296: 2, 305: "Camera 1.0"})
    exif[34665] = {33434: 0.01, 34855: 100, 36867: "2024:05:01 10:00:00", 37521: "25"}
    exif[34853] = {1: "N", 2: (52.0, 30.0, 1.5)}
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    profile[24:36] = bytes(12)  # its date, which would make each run's files differ
    file = io.BytesIO()
    image = Image.fromarray(frames()[index]).convert(mode)
    if kind == "PNG":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", _XMP.decode(), zip=True)
    image.save(file, kind, xmp=_XMP, exif=exif.tobytes(), icc_profile=bytes(profile), **options)
    return file.getvalue()


def tiff(pixels: Array, **options: Any) -> bytes:
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **{"metadata": None, **options})
    return file.getvalue()


def dng() -> bytes:
    identity = [part for value in np.eye(3, dtype=int).ravel() for part in (int(value), 1)]
    camera = [(271, "s", 0, "Acme"), (272, "s", 0, "One"), (50706, "B", 4, (1, 4, 0, 0))]
    camera += [(50721, "2i", 9, identity), (50728, "2I", 3, (1, 2, 1, 1, 1, 2))]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    file, picture = io.BytesIO(), frames()[0]
    with tifffile.TiffWriter(file) as writer:
        writer.write(picture[:8, :8], subfiletype=1, subifds=1, extratags=camera, metadata=None)
        mosaic = picture[..., 1] * np.uint16(16)
        writer.write(mosaic, photometric="cfa", extratags=sensor, metadata=None)
    return file.getvalue()


def video(container: str, codec: str, pixels: str) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", container, {"fflags": "+bitexact"}) as writer:
        track = writer.add_stream(codec, 10)
        track.codec_context.height, track.codec_context.width, track.codec_context.pix_fmt = (
            HEIGHT,
            WIDTH,
            pixels,
        )
        for frame in frames():
            writer.mux(track.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        writer.mux(track.encode())
    return file.getvalue()
