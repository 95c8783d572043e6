"""Writing a layered 16-bit Photoshop file, which GIMP and Affinity open as well."""

import math
import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from .._core.arrays import Array, size_text
from .._core.errors import FuselabError, require
from .exif import PREFIX
from .metadata import Metadata, metadata_for, warn_if_colours_are_lost
from .output import Drafts
from .xmp import xmp_for

if TYPE_CHECKING:
    from psd_tools.psd import PSD
    from psd_tools.psd.image_resources import ImageResources
    from psd_tools.psd.layer_and_mask import ChannelData, LayerInfoBlock, LayerRecord

_VERSIONS = {".psd": 1, ".psb": 2}
_PSD_SIDE, _PSB_SIDE = 30_000, 300_000
_PSD_BYTES = 2 * 10**9  # Photoshop stops at 2 GiB; the rest is for all that is not colour
_MOST_LAYERS = 2**15 - 1


def check_layers(path: Path) -> None:
    """Refuse a wrong extension or a missing library. Call it before the slow work."""
    if path.suffix.lower() not in _VERSIONS:
        raise FuselabError(
            f"{path}: layers are written in Photoshop's format",
            "end it in .psd, or in .psb for more than 2 GB",
        )
    require("psd_tools", extra="layers", purpose=f"{path}: writing layers")


def check_layers_fit(path: Path, shape: tuple[int, ...], count: int) -> None:
    """Refuse a result of this shape with ``count`` layers beneath it, if the format cannot hold it.

    The size is that before compression, so the answer is known before any layer is made.
    """
    if max(shape) > _PSB_SIDE:
        raise FuselabError(f"{path}: {size_text(shape)} is too large for a layered file")
    if count >= _MOST_LAYERS:
        raise FuselabError(f"{path}: cannot hold more than {_MOST_LAYERS} layers")
    if path.suffix.lower() == ".psb":
        return
    if max(shape) > _PSD_SIDE:
        raise FuselabError(f"{path}: {size_text(shape)} is too large for PSD", "end it in .psb")
    if (count + 2) * math.prod(shape) * 2 > _PSD_BYTES:  # the result is stored twice
        raise FuselabError(
            f"{path}: {count + 1} layers of {size_text(shape)} are more than PSD's 2 GB",
            "end it in .psb",
        )


def write_layers(
    drafts: Drafts,
    path: Path,
    result: Array,
    layers: Iterable[tuple[str, Array]],
    metadata: Metadata,
) -> None:
    """Write ``result`` over the named ``layers``, which go downwards. All are uint16, of one shape.

    The format lists the layers' lengths before their pixels, and the lowest layer first, so they
    wait in a nameless file beside the output.
    """
    check_layers(path)
    check_layers_fit(path, result.shape, 0)
    resources = _resources(path, metadata, result.shape)
    with drafts.create(path) as temporary, tempfile.TemporaryFile(dir=temporary.parent) as waiting:
        stored = _stored_layers(path, chain([("Result", result)], layers), result.shape, waiting)
        with temporary.open("wb") as file:
            _document(path, result, resources, stored).write(file)


def _stored_layers(
    path: Path, layers: Iterable[tuple[str, Array]], shape: tuple[int, ...], waiting: IO[bytes]
) -> "LayerInfoBlock":
    from psd_tools.psd.layer_and_mask import ChannelDataList, LayerInfoBlock

    # Without a transparency channel, an eraser would paint a colour and not uncover the next layer.
    opaque = _stored_channel(np.full(shape[:2], 65535, np.uint16), waiting)
    block = LayerInfoBlock()
    for depth, (name, image) in enumerate(layers):
        if image.shape != shape or image.dtype != np.uint16:
            raise ValueError(f"the layer {name!r} is not uint16 of the shape {shape}")
        check_layers_fit(path, shape, depth)
        channels = [opaque, *(_stored_channel(plane, waiting) for plane in _planes(image))]
        block.layer_records.insert(0, _record(name, shape, len(channels) - 1))
        block.channel_image_data.insert(0, ChannelDataList(channels))  # type: ignore[arg-type]
        block.layer_count += 1
    return block


def _planes(image: Array) -> Array:
    return np.moveaxis(np.atleast_3d(image), 2, 0)


def _stored_channel(plane: Array, waiting: IO[bytes]) -> "ChannelData":
    """Compressed here, because psd-tools' own fixed level of effort is many times slower."""
    import imagecodecs
    from psd_tools.constants import Compression
    from psd_tools.psd.layer_and_mask import ChannelData

    steps = np.diff(plane, axis=1, prepend=np.uint16(0)).astype(">u2", order="C")
    start = waiting.seek(0, 2)
    length = waiting.write(imagecodecs.deflate_encode(steps.tobytes(), level=1))
    waiting.flush()

    class Waiting(ChannelData):
        def __init__(self) -> None:
            self.compression = Compression.ZIP_WITH_PREDICTION

        @property
        def data(self) -> Any:  # type: ignore[override]
            """Mapped anew each time, so that it takes memory only while it is being copied."""
            return np.memmap(waiting, np.uint8, "r", start, length)

    return Waiting()


def _record(name: str, shape: tuple[int, ...], colours: int) -> "LayerRecord":
    from psd_tools.constants import Tag
    from psd_tools.psd.layer_and_mask import ChannelInfo, LayerRecord

    record = LayerRecord(
        bottom=shape[0],
        right=shape[1],
        channel_info=[ChannelInfo(channel) for channel in range(-1, colours)],
        name=name.encode("ascii", "replace")[:255].decode(),  # editors show the Unicode one
    )
    # A file's name may hold bytes that are not text.
    record.tagged_blocks.set_data(Tag.UNICODE_LAYER_NAME, name.encode(errors="replace").decode())
    return record


def _resources(path: Path, metadata: Metadata, shape: tuple[int, ...]) -> "ImageResources":
    from psd_tools.constants import Resource
    from psd_tools.psd.image_resources import ImageResource, ImageResources

    exif, icc = metadata_for(metadata, shape)
    warn_if_colours_are_lost(path, metadata, carried=icc)
    contents = {
        Resource.IPTC_NAA: metadata.iptc,
        Resource.ICC_PROFILE: icc,
        Resource.EXIF_DATA_1: exif.block().removeprefix(PREFIX) if exif else None,
        Resource.XMP_METADATA: xmp_for(metadata.xmp, path),
    }
    resources = ImageResources()
    for key, data in contents.items():
        if data:
            resources[key] = ImageResource(key=key, data=data)
    return resources


def _document(
    path: Path, result: Array, resources: "ImageResources", layers: "LayerInfoBlock"
) -> "PSD":
    """As Photoshop lays out 16 bits: the usual list of layers is empty, and a block holds them."""
    from psd_tools.constants import ColorMode, Tag
    from psd_tools.psd import PSD
    from psd_tools.psd.header import FileHeader
    from psd_tools.psd.image_data import ImageData
    from psd_tools.psd.layer_and_mask import GlobalLayerMaskInfo, LayerAndMaskInformation, LayerInfo
    from psd_tools.psd.tagged_blocks import TaggedBlocks

    planes, blocks = _planes(result), TaggedBlocks()
    blocks.set_data(
        Tag.LAYER_16, layers.layer_count, layers.layer_records, layers.channel_image_data
    )
    return PSD(
        header=FileHeader(
            version=_VERSIONS[path.suffix.lower()],
            channels=len(planes),
            height=result.shape[0],
            width=result.shape[1],
            depth=16,
            color_mode=ColorMode.RGB if result.ndim == 3 else ColorMode.GRAYSCALE,
        ),
        image_resources=resources,
        layer_and_mask_information=LayerAndMaskInformation(
            LayerInfo(), GlobalLayerMaskInfo(), blocks
        ),
        image_data=ImageData(data=planes.astype(">u2", order="C").tobytes()),
    )
