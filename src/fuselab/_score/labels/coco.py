"""COCO JSON: a dataset's annotations, or the list of results that a detector writes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..._core.errors import FuselabError
from ..._io.pairs import name_key
from .target import Size, Target, box, check_size, image_stem, read_text

_MOST_MEGABYTES = 512
_MOST_DIGITS, _CLOSE_IDS = 20, 4
_Id = int | str


class _Image(msgspec.Struct, gc=False):
    id: _Id
    file_name: str
    width: float | None = None
    height: float | None = None


class _Category(msgspec.Struct, gc=False):
    id: _Id
    name: str


class _Annotation(msgspec.Struct, gc=False):
    image_id: _Id
    bbox: tuple[float, float, float, float]
    category_id: _Id = ""
    score: float | None = None
    file_name: str | None = None
    iscrowd: bool | float | None = None


class _Dataset(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[_Category] = []


@dataclass(frozen=True)
class Coco:
    """A file's boxes, indexed once for all of its images."""

    path: Path
    images: dict[str, list[_Image]] | None
    """By name. A list of results has none."""
    boxes: dict[str, list[_Annotation]]
    """By image id; in a list of results, by name."""
    labels: dict[str, str]
    running_ids: bool = False
    """Results whose ids may only count the images, and so need not be the files' numbers."""

    def targets(
        self, names: Sequence[str], size: Size, neighbours: Callable[[], Iterable[str]]
    ) -> list[Target]:
        """``neighbours`` gives the names of the images that lie beside this one."""
        if self.running_ids and not self.boxes.keys() <= set(map(_result_key, neighbours())):
            raise FuselabError(
                f"{self.path}: its image ids may be a dataset's own, and not the files' numbers",
                "give the dataset's COCO file, which maps ids to names, with these results as "
                "its 'annotations'",
                "give each result a 'file_name'",
            )
        found = self._results(names) if self.images is None else self._annotations(names, size)
        # A crowd's box is an area that COCO's own scoring ignores, and is no target.
        return [self._target(annotation) for annotation in found if not annotation.iscrowd]

    def _annotations(self, names: Sequence[str], size: Size) -> list[_Annotation]:
        images = self.images or {}
        keys = [name_key(name) for name in names] if names or len(images) > 1 else images
        twins = next((images[key] for key in keys if key in images), [])
        if not twins:
            wanted = f"no image named {names[0]}" if names else "not just one image"
            raise FuselabError(
                f"{self.path}: lists {wanted}", "use an image file with a name in its 'images'"
            )
        if len(twins) > 1:
            raise FuselabError(
                f"{self.path}: lists both {twins[0].file_name} and {twins[1].file_name}, "
                "which have one name",
                "keep one of them",
            )
        (image,) = twins
        check_size((image.height or 0, image.width or 0), size, f"{self.path}, {image.file_name}")
        return self.boxes.get(str(image.id), [])

    def _results(self, names: Sequence[str]) -> list[_Annotation]:
        keys = [_result_key(name) for name in names]
        if found := next((self.boxes[key] for key in keys if key in self.boxes), None):
            return found
        # An absent image had no detections, unless the ids could never have named it.
        kinds = {key.isdecimal() for key in keys}
        if self.boxes and not any(key.isdecimal() in kinds for key in self.boxes):
            raise FuselabError(
                f"{self.path}: its image ids, such as {next(iter(self.boxes))}, do not name "
                f"{names[0] if names else 'this image'}",
                "give each result a 'file_name'",
            )
        return []

    def _target(self, annotation: _Annotation) -> Target:
        x, y, width, height = annotation.bbox
        outline = box(x, y, x + width, y + height, f"{self.path}, image {annotation.image_id}")
        category = str(annotation.category_id)
        return Target(self.labels.get(category, category), outline, annotation.score)


def read_coco(path: Path) -> Coco:
    text = read_text(path, _MOST_MEGABYTES)
    try:
        content = msgspec.json.decode(text, type=_Dataset | list[_Annotation], strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FuselabError(f"{path}: is not COCO JSON ({error})", "export it again") from error
    boxes: dict[str, list[_Annotation]] = {}
    if isinstance(content, list):
        for result in content:
            key = _result_key(image_stem(result.file_name or str(result.image_id)))
            boxes.setdefault(key, []).append(result)
        ids = [int(key) for key in boxes if key.isdecimal() and len(key) < _MOST_DIGITS]
        named = any(result.file_name for result in content)
        return Coco(path, None, boxes, {}, running_ids=not named and _count_up(ids))
    images: dict[str, list[_Image]] = {}
    for image in content.images:
        if str(image.id) in boxes:
            raise FuselabError(f"{path}: two images have the id {image.id}", "renumber one")
        boxes[str(image.id)] = []
        images.setdefault(name_key(image_stem(image.file_name)), []).append(image)
    for annotation in content.annotations:
        boxes.setdefault(str(annotation.image_id), []).append(annotation)
    return Coco(path, images, boxes, {str(kind.id): kind.name for kind in content.categories})


def _count_up(ids: list[int]) -> bool:
    """Whether the ids start as a count does, or lie close together. Some images have no result."""
    if len(ids) < 2:
        return ids in ([0], [1])
    return min(ids) <= 1 or max(ids) - min(ids) < _CLOSE_IDS * len(ids)


def _result_key(stem: str) -> str:
    """Detectors write the name 00042 as the number 42."""
    return stem.lstrip("0") or "0" if stem.isdecimal() else name_key(stem)
