"""PNG files."""

import os
import struct
import zlib
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..._core.arrays import Array
from ..._core.errors import warn
from ..colour import SRGB, cicp_of, profile_from_cicp, profile_of
from ..exif import PREFIX, Exif
from ..frame import Frame, displayed, displayed_shape, naming_failures, opaque_in
from ..metadata import MOST_PROFILE_BYTES, Metadata, iptc_in, metadata_for, photoshop_block
from ..planes import Planes
from ..xmp import PNG_KEYWORD, xmp_for

EXIF_CHUNK, PROFILE_CHUNK, CICP_CHUNK = b"eXIf", b"iCCP", b"cICP"
RAW_PROFILE = b"Raw profile type "
"""Starts the keyword under which ImageMagick and ExifTool store a block as hexadecimal text."""

_SIGNATURE_SIZE, _CHECKSUM_SIZE = 8, 4
_HEADER_SIZE = 33  # the signature and IHDR
_GRAY_TYPES, _ALPHA_TYPES = (0, 4), (4, 6)
_TRANSPARENCY_CHUNK = b"tRNS"
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_COLOUR_CHUNKS = (PROFILE_CHUNK, CICP_CHUNK, b"sRGB", b"gAMA", b"cHRM")
_UNIT = 100_000  # of gAMA and cHRM


def open_png(path: Path) -> Frame:
    with path.open("rb") as file:
        width, height, bits, kind = struct.unpack(">16xIIBB", file.read(26))
    colour = kind not in _GRAY_TYPES
    displayed_shape(path, height, width, colour=colour)
    chunks = dict(_chunks(path, [EXIF_CHUNK, _TRANSPARENCY_CHUNK]))
    orientation = Exif.parse(chunks.get(EXIF_CHUNK), path).orientation
    has_alpha = kind in _ALPHA_TYPES or _TRANSPARENCY_CHUNK in chunks
    return Frame(
        str(path),
        displayed_shape(path, height, width, colour=colour, orientation=orientation),
        np.dtype(np.uint16 if bits == 16 else np.uint8),
        lambda: displayed(_decoded(path), path, orientation),
        partial(_metadata, path, colour),
        orientation=orientation,
        opaque=(lambda: opaque_in(_decoded(path), path, orientation)) if has_alpha else None,
    )


def packed_chunk(name: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(_CHECKSUM_SIZE)


def _chunks(path: Path, wanted: Collection[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Pillow finds a chunk after the pixels only by decoding them, and refuses one over 1 MB."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(_SIGNATURE_SIZE)
        while len(start := file.read(8)) == 8:
            length, name = struct.unpack(">I4s", start)
            if name == b"IEND":
                return
            if name in wanted and length < size:
                data = file.read(length)
                if int.from_bytes(file.read(_CHECKSUM_SIZE)) != zlib.crc32(name + data):
                    raise ValueError(f"its {name.decode()} chunk fails its checksum")
                yield name, data
            else:
                file.seek(length + _CHECKSUM_SIZE, os.SEEK_CUR)
    raise EOFError("the PNG has no end")


def _metadata(path: Path, colour: bool) -> Metadata:
    with naming_failures(path):
        chunks = dict(_chunks(path, (EXIF_CHUNK, *_COLOUR_CHUNKS)))
        blocks = dict(_text_blocks(path))
        points = chunks.get(CICP_CHUNK, b"")
        cicp = points if len(points) == 4 and (cicp_of(*points[:2]) or not points[3]) else None
        icc = _profile(chunks, path, colour)
        return Metadata(
            exif=chunks.get(EXIF_CHUNK),
            icc=(profile_from_cicp(cicp, colour=colour) or icc) if cicp else icc,
            xmp=blocks.get(PNG_KEYWORD) or blocks.get(RAW_PROFILE + b"xmp"),
            iptc=iptc_in(blocks.get(RAW_PROFILE + b"iptc", b"")),
            cicp=cicp,
        )


def _text_blocks(path: Path) -> Iterator[tuple[bytes, bytes]]:
    for name, data in _chunks(path, _TEXT_CHUNKS):
        keyword, _, text = data.partition(b"\0")
        if keyword not in (PNG_KEYWORD, RAW_PROFILE + b"xmp", RAW_PROFILE + b"iptc"):
            continue
        try:
            if name == b"zTXt":
                text = _inflated(text[1:])
            elif name == b"iTXt":  # a flag, a method, a language and a translated keyword
                body = text[2:].split(b"\0", 2)[-1]
                text = _inflated(body) if text.startswith(b"\1") else body
            if keyword != PNG_KEYWORD:  # a name, a length, and the digits
                text = bytes.fromhex(b"".join(text.split()[2:]).decode())
        except (zlib.error, ValueError):
            warn(f"{path}: its {keyword.decode()} text is damaged, so it is left out")
        else:
            yield keyword, text


def _profile(chunks: dict[bytes, bytes], path: Path, colour: bool) -> bytes | None:
    """By the standard's order: a profile, then the sRGB chunk, then gamma and chromaticities."""
    try:
        if PROFILE_CHUNK in chunks:
            return _inflated(chunks[PROFILE_CHUNK].partition(b"\0\0")[2])
        if b"sRGB" in chunks:
            return None
        gamma = _UNIT / struct.unpack(">I", chunks[b"gAMA"])[0] if b"gAMA" in chunks else None
        stated = struct.unpack(">8I", chunks[b"cHRM"]) if b"cHRM" in chunks else ()
        return profile_of(tuple(value / _UNIT for value in stated) or SRGB, gamma, colour=colour)
    except (zlib.error, struct.error, ZeroDivisionError, RuntimeError):
        warn(f"{path}: its colour profile is damaged, so it is left out")
        return None


def _inflated(packed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(packed, MOST_PROFILE_BYTES)
    if not inflater.eof:
        raise zlib.error("cut short or too long")
    return data


def _decoded(path: Path) -> Array:
    """libpng turns a transparent colour, or a palette's transparency, into alpha."""
    import imagecodecs

    with naming_failures(path):
        return np.asarray(imagecodecs.png_decode(path.read_bytes()))


def write_png(temporary: Path, planes: Planes, path: Path) -> None:
    """OpenCV would refuse the whole image for any flaw that libpng finds in the profile."""
    image, metadata = next(planes.images), planes.metadata
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    encoded, data = cv2.imencode(".png", pixels)
    if not encoded:
        raise OSError("the PNG encoder failed")
    with temporary.open("wb") as file:
        file.write(data.data[:_HEADER_SIZE])
        for name, content in _metadata_chunks(metadata, image.shape, path):
            file.write(packed_chunk(name, content))
        file.write(data.data[_HEADER_SIZE:])


def _metadata_chunks(
    metadata: Metadata, shape: tuple[int, ...], path: Path
) -> Iterator[tuple[bytes, bytes]]:
    exif, icc = metadata_for(metadata, shape)
    if metadata.cicp:
        yield CICP_CHUNK, metadata.cicp
    if icc:
        yield PROFILE_CHUNK, b"ICC Profile\0\0" + zlib.compress(icc)
    if exif:
        yield EXIF_CHUNK, exif.block().removeprefix(PREFIX)
    if xmp := xmp_for(metadata.xmp, path):
        yield b"iTXt", PNG_KEYWORD + bytes(5) + xmp
    if metadata.iptc:
        block = photoshop_block(metadata.iptc)
        text = f"\niptc\n{len(block):8}\n{block.hex(chr(10), -36)}\n"
        yield b"zTXt", RAW_PROFILE + b"iptc\0\0" + zlib.compress(text.encode())
