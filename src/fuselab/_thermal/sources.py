"""Opening a pair: the heat, the scene, and what their files say of how they lie."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from .._align.infrared import is_own_photo
from .._core.arrays import Array, FilePath, check_image
from .._core.errors import FuselabError, warn
from .._io.exif import Exif
from .._io.formats.table import JPEG, TIFF
from .._io.geotiff import Georeference, read_georeference
from .._io.metadata import Metadata
from .._io.read import ImageFile
from .._io.thermal import ThermalImage, is_dji, open_thermal
from .registration import Hints
from .settings import ThermalSettings

_LATITUDE = 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Sources:
    """``heat`` is in degrees Celsius if the file gives them, and NaN where it has no value."""

    heat: Array
    in_celsius: bool
    radiometric: bool
    scene: Array
    names: tuple[str, str]
    ir_metadata: Metadata
    visible_metadata: Metadata
    hints: Hints
    ir_ground: Georeference | None
    visible_ground: Georeference | None

    def result_metadata(self, to_visible: Array) -> Metadata:
        """The visible image's, with the infrared file's position and XMP where it has none."""
        metadata, other = self.visible_metadata, self.ir_metadata
        exif, gps = Exif.parse(metadata.exif), Exif.parse(other.exif).gps
        if _LATITUDE in gps and _LATITUDE not in exif.gps:
            metadata = replace(metadata, exif=replace(exif, gps=gps).block())
        ground = self.visible_ground
        if ground is None and self.ir_ground:
            ground = self.ir_ground.moved(to_visible)
            if ground is None:
                warn(f"{self.names[0]}: its position on the ground cannot follow this alignment")
        return replace(
            metadata, xmp=metadata.xmp or other.xmp, geotiff=ground.tags if ground else None
        )

    def lack_of_temperatures(self) -> tuple[str, str]:
        """The cause and its remedy."""
        if is_dji(self.ir_metadata):
            return (
                f"{self.names[0]}: gives no temperatures, as DJI's need DJI's own software",
                "export a float TIFF in °C with its Thermal SDK",
            )
        return (
            f"{self.names[0]}: holds no temperatures",
            "give a FLIR JPEG, or a float TIFF or a CSV grid in °C",
        )


def open_sources(
    ir: Array | FilePath, visible: Array | FilePath | None, settings: ThermalSettings
) -> Sources:
    """Without ``visible``, the scene is the photo in the infrared file."""
    ir_file, visible_file = _file(ir), _file(visible)
    ir_name = str(ir_file.path) if ir_file else "the infrared image"
    if ir_file:
        thermal = open_thermal(ir_file, settings.overrides)
    elif settings.overrides.given:
        raise FuselabError("emissivity, distance and reflected temperature are for FLIR files")
    else:
        thermal = ThermalImage(counts=check_image(ir, ir_name, allow_nan=True))
    radiometric = bool(ir_file and ir_file.format is JPEG) and thermal.counts.dtype == np.uint16
    if ir_file and radiometric and settings.colour_from == "ir":  # only its picture has colours
        thermal = replace(thermal, counts=ir_file.header().load(), celsius=None, transform=None)
        radiometric = False
    one_file = ir_file and visible_file and ir_file.path == visible_file.path
    if thermal.visible is not None and (visible is None or one_file):
        scene, visible_name, metadata = thermal.visible, f"{ir_name}'s photo", thermal.metadata
    elif visible is None:
        raise FuselabError(f"{ir_name}: holds no photo of its own", "give the visible image too")
    elif visible_file:
        frame = visible_file.header()
        scene, visible_name, metadata = frame.load(), frame.name, frame.metadata()
    else:
        visible_name, metadata = "the visible image", Metadata()
        scene = check_image(visible, visible_name)
    ir_ground, visible_ground = _ground(ir_file), _ground(visible_file)
    own_photo = is_own_photo(thermal, scene)
    hints = Hints(
        picture_size=_picture_size(ir_file),
        own_photo=own_photo,
        stored=thermal.transform if own_photo else None,
        on_ground=_by_ground(ir_ground, visible_ground, ir_name, visible_name),
    )
    return Sources(
        heat=thermal.counts if thermal.celsius is None else thermal.celsius,
        in_celsius=thermal.celsius is not None,
        radiometric=radiometric,
        scene=scene,
        names=(ir_name, visible_name),
        ir_metadata=thermal.metadata,
        visible_metadata=metadata,
        hints=hints,
        ir_ground=ir_ground,
        visible_ground=visible_ground,
    )


def _file(image: Array | FilePath | None) -> ImageFile | None:
    if not isinstance(image, str | PathLike):
        return None
    path = Path(image)
    if path.is_dir() or (file := ImageFile(path)).format.holds == "video":
        raise FuselabError(
            f"{path}: is not one image", "use 'fuselab thermal' for folders and videos"
        )
    return file


def _picture_size(file: ImageFile | None) -> tuple[int, int] | None:
    if not file or file.format is not JPEG:
        return None
    height, width = file.header().shape[:2]
    return height, width


def _ground(file: ImageFile | None) -> Georeference | None:
    return read_georeference(file.path) if file and file.format is TIFF else None


def _by_ground(
    ir: Georeference | None, visible: Georeference | None, ir_name: str, visible_name: str
) -> Array | None:
    if not ir or not visible or ir.to_ground is None or visible.to_ground is None:
        return None
    if ir.system != visible.system:
        warn(
            f"{ir_name}: is not in the coordinate system of {visible_name}, so their positions "
            "are not used to align them",
            "reproject one of them, as with gdalwarp",
        )
        return None
    # Rounding drops the last digits of coordinates in the millions, so equal grids stay equal.
    return np.asarray(np.linalg.solve(visible.to_ground, ir.to_ground).round(9))
