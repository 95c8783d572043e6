"""The pretrained detector, with its answers kept on disk. It needs the ``detect`` extra."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fuselab._core.arrays import Array
from fuselab._core.errors import require
from fuselab._io.output import Drafts
from fuselab._score.labels.target import Target, box

MODEL = "facebook/detr-resnet-50"
ROAD_USERS = frozenset({"person", "bicycle", "motorcycle", "car", "bus", "truck"})
_VERSION = 1
_FAINTEST = 0.05


class Detr:
    """Sees each image at its own size. Answers are filed by pixels, so none can be stale."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache

    def __call__(self, name: str, image: Array) -> list[Target]:
        key = hashlib.sha256(f"{_VERSION} {MODEL} {image.shape}".encode() + image.tobytes())
        file = self.cache / f"{key.hexdigest()[:32]}.json"
        if not file.exists():
            answer = {"version": _VERSION, "found": self.detect(image)}
            with Drafts(overwrite=True) as drafts, drafts.create(file) as temporary:
                temporary.write_text(json.dumps(answer))
        found = json.loads(file.read_text())["found"]
        return [
            Target(label, box(*corners, str(file)), score)
            for label, corners, score in found
            if label in ROAD_USERS
        ]

    def detect(self, image: Array) -> list[tuple[str, list[float], float]]:
        processor, model = self._parts
        rgb = np.dstack([image] * 3) if image.ndim == 2 else image
        inputs = processor(rgb, do_resize=False, return_tensors="pt")
        (found,) = processor.post_process_object_detection(
            model(**inputs), threshold=_FAINTEST, target_sizes=[image.shape[:2]]
        )
        labels = [model.config.id2label[label] for label in found["labels"].tolist()]
        return list(zip(labels, found["boxes"].tolist(), found["scores"].tolist(), strict=True))

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        require("transformers", extra="detect", purpose="the detector study")
        import torch
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        model = AutoModelForObjectDetection.from_pretrained(MODEL).eval().requires_grad_(False)
        model = model.to(memory_format=torch.channels_last)
        return AutoImageProcessor.from_pretrained(MODEL), model
