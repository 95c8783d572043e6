"""A sound file of each format that fuselab reads, with commands that read it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from fuselab._core.work import no_progress
from fuselab._retouch.file import write_record
from fuselab._retouch.record import Stroke
from fuselab._retouch.sources import BrushSources, open_for_retouching
from fuselab._stack.qnn_weights import SHIPPED
from fuselab._stack.settings import StackSettings

from . import fields
from .damage import Damage, description, flip, header, json_value, splice, tag, weights_header, word
from .microscopes import czi, lif, nd2, ome_set, ome_zarr
from .pictures import HEIF, HEIGHT, WIDTH, dng, frames, photo, tiff, video
from .thermal import counts_of, dji, flir

_ONE_IMAGE = (
    *(f"stack {{0}} {{0}} -o out/a.{suffix}" for suffix in ("tif", "jpg", "png")),
    "thermal {0} {0} -o out/a.tif",
    "score {0} --metrics en,ag",
)
_PAIR = "in/scene/0.png in/scene/1.png"
_BENCH = "bench {0} -o out --methods ave --metrics en"
_VOC = f"""<annotation><size><width>{WIDTH}</width><height>{HEIGHT}</height></size>
<object><name>car</name><score>0.9</score>
<bndbox><xmin>5</xmin><ymin>6</ymin><xmax>20</xmax><ymax>22</ymax></bndbox></object>
<object><name>bus</name>
<polygon><x1>30</x1><y1>10</y1><x2>50</x2><y2>12</y2><x3>45</x3><y3>30</y3></polygon></object>
</annotation>"""
_BOX = {"image_id": 0, "bbox": [5, 6, 15, 16], "category_id": 1}
_SIZE = {"width": WIDTH, "height": HEIGHT}


@dataclass(frozen=True)
class Sample:
    """``name`` is the file's place in ``in/``, or else a pattern for what ``commands`` write."""

    format: str
    name: str
    content: bytes | None
    commands: Sequence[str]
    aimed: Sequence[Damage]
    beside: Mapping[str, bytes] = field(default_factory=dict)


def samples(scratch: Path) -> list[Sample]:
    scene = {f"scene/{index}.png": photo("PNG", index=index) for index in (0, 1)}
    return [
        *_photos(),
        *_tiffs(),
        *_thermal(scene),
        *_microscopes(scratch),
        *_videos(),
        *_labels(scene),
        *_stored(scene, scratch),
    ]


def _photos() -> Iterator[Sample]:
    jpeg, png = (header(fields.jpeg_fields), tag), (header(fields.png_fields), tag)
    for content in photo("JPEG"), photo("JPEG", "L", progressive=True), photo("JPEG", "CMYK"):
        yield Sample("JPEG", "a.jpg", content, _ONE_IMAGE, jpeg)
    for mode in "RGB", "P", "LA":
        yield Sample("PNG", "a.png", photo("PNG", mode), _ONE_IMAGE, png)
    for mode in "RGB", "P":
        yield Sample("BMP", "a.bmp", photo("BMP", mode), _ONE_IMAGE, [header(fields.bmp_fields)])
    for content in photo("WEBP"), photo("WEBP", "RGBA", lossless=True):
        yield Sample("WebP", "a.webp", content, _ONE_IMAGE, [tag])
    yield Sample("DNG", "a.dng", dng(), _ONE_IMAGE, [tag])
    for file in sorted(HEIF.glob("*.heic")):
        boxes = [header(fields.container_fields)]
        yield Sample("HEIF", "a.heic", file.read_bytes(), _ONE_IMAGE, boxes)


def _tiffs() -> Iterator[Sample]:
    colour, gray = frames()[0], frames(4)[..., 1] * np.uint16(257)
    for content in (
        photo("TIFF"),
        tiff(gray[0], compression="lzw", predictor=True, rowsperstrip=16, byteorder=">"),
        tiff(colour, compression="zlib", tile=(32, 32)),
        tiff(colour, compression="jpeg"),
        tiff(colour.transpose(2, 0, 1), compression="packbits", photometric="rgb"),
        tiff(gray[0] / np.float32(65535), compression="zstd"),
    ):
        yield Sample("TIFF", "a.tif", content, _ONE_IMAGE, [tag])
    stack = ["stack {0} -o out/a.tif", "stack {0} -o out/a.ome.tif --depth out/depth.tif"]
    yield Sample("Multi-page TIFF", "a.tif", tiff(gray, photometric="minisblack"), stack, [tag])
    planes, both = gray.reshape(2, 2, HEIGHT, WIDTH), [tag, description]
    shaped = tiff(gray, photometric="minisblack", metadata={"axes": "ZYX"})
    yield Sample("Multi-page TIFF", "a.tif", shaped, stack, both)
    notes = {"axes": "ZCYX", "unit": "um", "finterval": 2.5}
    imagej = tiff(planes, imagej=True, metadata=notes, resolution=(4, 4))
    yield Sample("ImageJ TIFF", "a.tif", imagej, stack, both)
    notes = {"axes": "TZYX", "PhysicalSizeX": 0.25, "TimeIncrement": 2.5, "UUID": "urn:uuid:0"}
    yield Sample("OME-TIFF", "a.ome.tif", tiff(planes, ome=True, metadata=notes), stack, both)


def _thermal(scene: Mapping[str, bytes]) -> Iterator[Sample]:
    colour = frames()[0]
    celsius = 20 + colour[::2, ::2, 1] / np.float32(8)
    alone = ["thermal {0} -o out/a.jpg --temperatures out/c.tif", "thermal {0} -o out/a.tif"]
    paired = ["thermal {0} in/scene/0.png -o out/a.tif --align none"]
    for encoding in "swapped PNG", "plain":
        content = flir(counts_of(celsius), colour, encoding=encoding, alignment=(1.2, 2, -1))
        yield Sample("FLIR JPEG", "a.jpg", content, alone, [header(fields.flir_fields)])
    content = dji(counts_of(celsius).repeat(5, axis=0).repeat(5, axis=1))
    yield Sample("DJI R-JPEG", "a.jpg", content, paired, [header(fields.jpeg_fields)], scene)
    grid = "\n".join(",".join(f"{value:.2f}" for value in row) for row in celsius).encode()
    yield Sample("Thermal CSV", "a.csv", grid, paired, [word], scene)
    place = [(33550, "d", 3, (0.5, 0.5, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 54e5, 0))]
    place += [(34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32632)), (42113, "s", 0, "-9999")]
    commands = [*paired, "thermal {0} {0} -o out/a.tif --data-range 60 --temperatures out/c.tif"]
    yield Sample("GeoTIFF", "a.tif", tiff(celsius, extratags=place), commands, [tag], scene)


def _microscopes(scratch: Path) -> Iterator[Sample]:
    gray = frames(4)[..., 1] * np.uint16(257)
    cube = gray.reshape(1, 1, 2, 2, HEIGHT, WIDTH).repeat(2, axis=0)
    commands, blindly = ["stack {0} -o out/a.tif --align none"], [flip, splice]
    yield Sample("ND2", "a.nd2", nd2(cube), commands, blindly)
    yield Sample("CZI", "a.czi", czi(cube, compression=6), commands, blindly)
    yield Sample("LIF", "a.lif", lif(cube), commands, blindly)
    files = ome_set(cube[0, 0], "a.companion.ome")
    yield Sample(
        "OME companion", "a.companion.ome", files["a.companion.ome"], commands, [word], files
    )
    ome_zarr(scratch / "a.zarr", cube[0], 2)
    inside = filter(Path.is_file, (scratch / "a.zarr").rglob("*"))
    files = {file.relative_to(scratch).as_posix(): file.read_bytes() for file in inside}
    commands = [commands[0].format("in/a.zarr")]
    for name, aimed in {
        ".zattrs": json_value,
        "0/.zarray": json_value,
        "0/0.0.1.0.0": flip,
    }.items():
        yield Sample(
            "OME-Zarr", f"a.zarr/{name}", files[f"a.zarr/{name}"], commands, [aimed], files
        )


def _videos() -> Iterator[Sample]:
    commands = ["stack {0} -o out/a.png", "thermal {0} {0} -o out/a.mp4"]
    for name, content in {
        "a.mp4": video("mp4", "libx264", "yuv420p"),
        "a.mkv": video("matroska", "ffv1", "gray16le"),
        "a.ts": video("mpegts", "libx264", "yuv420p"),
        "a.h264": video("h264", "libx264", "yuv420p"),
        "a.avi": video("avi", "mjpeg", "yuvj420p"),
    }.items():
        yield Sample("Video", name, content, commands, [header(fields.container_fields)])


def _labels(scene: Mapping[str, bytes]) -> Iterator[Sample]:
    score = "score in/scene/0.png --ir in/scene/1.png --metrics tbc,tbc_n --boxes {0}"
    commands = [f"{score} --json", f"{score} --explain out/a.png"]
    yolo = b"0 0.25 0.3 0.2 0.3\n1 0.5 0.2 0.8 0.25 0.7 0.6 0.9\n"
    yield Sample("YOLO labels", "0.txt", yolo, commands, [word], scene)
    yield Sample("VOC labels", "0.xml", _VOC.encode(), commands, [word], scene)
    images, categories = [{"id": 0, "file_name": "0.png", **_SIZE}], [{"id": 1, "name": "car"}]
    dataset = {"images": images, "annotations": [_BOX], "categories": categories}
    for document in dataset, [_BOX | {"score": 0.9}]:
        content = json.dumps(document).encode()
        yield Sample("COCO labels", "a.json", content, commands, [json_value, word], scene)


def _stored(scene: Mapping[str, bytes], scratch: Path) -> Iterator[Sample]:
    def sample(kind: str, name: str, content: bytes | None, command: str, *aimed: Damage) -> Sample:
        return Sample(kind, name, content, [command], aimed, scene)

    stack, thermal = (f"{command} {_PAIR} -o out/a.png" for command in ("stack", "thermal"))
    weighing = f"{stack} --method bs-qebif --weights {{0}}"
    floats = header(fields.weight_fields)
    yield sample("Weights", "a.safetensors", SHIPPED.read_bytes(), weighing, weights_header, floats)
    matrix = [[1.02, 0.01, 1.5], [-0.01, 1.02, -2], [0, 0, 1]]
    rig = {"version": 1, "ir": _SIZE, "visible": _SIZE, "matrix": matrix, "model": "similarity"}
    content = json.dumps(rig).encode()
    yield sample("Rig transform", "a.json", content, f"{thermal} --transform {{0}}", json_value)
    points = b"ir_x,ir_y,visible_x,visible_y\n5,5,6,7\n55,6,56,8\n54,40,55,42\n6,41,7,43\n"
    yield sample("Rig points", "a.csv", points, f"{thermal} --points {{0}}", word)
    retouching = f"{stack} --retouch {{0}}"
    yield sample("Retouch file", "a.json", _retouch(scene, scratch), retouching, json_value)
    table = b"name,a,b,truth\nfirst 1,scene/0.png,scene/1.png,scene/0.png\n"
    yield sample("Dataset CSV", "a.csv", table, _BENCH, word)
    table = b"image,dmos\nscene/0.png,20.5\nscene/1.png,60\n"
    yield sample("Training CSV", "a.csv", table, "train {0} -o out/w --steps 1 --device cpu", word)
    records = "out/.fuselab/*.json"
    yield sample("Batch record", records, None, "stack --batch in -o out", json_value)
    yield sample("Bench record", records, None, _BENCH.format("in"), json_value)


def _retouch(scene: Mapping[str, bytes], scratch: Path) -> bytes:
    files = [scratch / Path(name).name for name in scene]
    for file, content in zip(files, scene.values(), strict=True):
        file.write_bytes(content)
    sources = BrushSources(open_for_retouching(files, StackSettings(), None), no_progress)
    record = sources.record
    for source in 0, msgspec.structs.replace(record.result, method="lap", options={}):
        record.strokes.append(Stroke(source, 6, 0.5, [(10, 10), (40, 30)]))
    write_record(scratch / "retouch.json", record)
    return (scratch / "retouch.json").read_bytes()
