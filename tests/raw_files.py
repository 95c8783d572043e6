"""Camera RAW files for tests."""

import numpy as np
import tifffile

from scenes import texture


def write_dng(path, level, neutral=(1, 2, 1, 1, 1, 2), spot=0, sensor_tags=(), orientation=1):
    """A flat scene behind a thumbnail, as cameras lay it out."""
    mosaic = np.full((64, 96), level, np.uint16)
    mosaic[:8, :8] = spot or level
    identity = [part for value in np.eye(3, dtype=int).ravel() for part in (int(value), 1)]
    camera = [(271, "s", 0, "Acme"), (272, "s", 0, "One"), (50706, "B", 4, (1, 4, 0, 0))]
    camera += [(50721, "2i", 9, identity), (50728, "2I", 3, neutral), (274, "H", 1, orientation)]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(texture((8, 12, 3)), subfiletype=1, subifds=1, extratags=camera, metadata=None)
        tiff.write(mosaic, photometric="cfa", extratags=[*sensor, *sensor_tags], metadata=None)
