"""Pascal VOC's XML, and DroneVehicle's, which adds polygons to it."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError, warn
from .target import MOST_CORNERS, Size, Target, box, check_size, number, read_bytes


def read_voc(path: Path, size: Size) -> list[Target]:
    root = _parse(path)
    if root.tag != "annotation":
        raise FuselabError(
            f"{path}: starts with <{root.tag[:40]}>, not <annotation>", "export it as Pascal VOC"
        )
    height, width = (
        number(_text(root, f"size/{side}") or "0", f"<{side}>", str(path))
        for side in ("height", "width")
    )
    check_size((height, width), size, str(path))
    targets = []
    for index, item in enumerate(root.iter("object"), 1):
        place = f"{path}, object {index}"
        if _text(item, "difficult").lower() in ("1", "1.0", "true"):  # VOC's own scoring skips it
            continue
        if (outline := _outline(item, place)) is not None:
            stated = _text(item, "confidence") or _text(item, "score")
            confidence = number(stated, "the confidence", place) if stated else None
            targets.append(Target(_text(item, "name"), outline, confidence))
    return targets


def _outline(item: Element, place: str) -> Array | None:
    if (polygon := item.find("polygon")) is not None and polygon.find("x1") is not None:
        written = {child.tag: child.text for child in polygon}
        count = (len(polygon) + 1) // 2
        if not 3 <= count <= MOST_CORNERS:
            raise FuselabError(f"{place}: has {count} corners", f"give 3 to {MOST_CORNERS}")
        tags = [f"{axis}{corner}" for corner in range(1, count + 1) for axis in "xy"]
        return np.reshape([number(written.get(tag), f"<{tag}>", place) for tag in tags], (-1, 2))
    if item.find("bndbox") is not None:
        left, top, right, bottom = (
            number(_text(item, f"bndbox/{tag}"), f"<{tag}>", place)
            for tag in ("xmin", "ymin", "xmax", "ymax")
        )
        # VOC names the first and last pixel inside the box, and counts from 1.
        return box(left - 1, top - 1, right, bottom, place)
    if item.find("point") is not None:  # a few of DroneVehicle's objects
        warn(f"{place}: is a point, which has no area, so it is left out")
        return None
    raise FuselabError(f"{place}: has no <bndbox> or <polygon>", "add one or remove the object")


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _parse(path: Path) -> Element:
    """The tree, with tags in lower case and without namespace prefixes."""

    def refuse_entities(*_: object) -> None:
        raise FuselabError(f"{path}: declares XML entities, which are unsafe", "remove its DOCTYPE")

    def plain(tag: str) -> str:
        return tag.rpartition(":")[2].lower()

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.EntityDeclHandler = refuse_entities
    parser.StartElementHandler = lambda tag, _: builder.start(plain(tag), {})
    parser.EndElementHandler = lambda tag: builder.end(plain(tag))
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(read_bytes(path).lstrip(), True)
    except FuselabError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise FuselabError(
            f"{path}: cannot be read as XML ({error})", "export it again, as UTF-8"
        ) from error
    return builder.close()
