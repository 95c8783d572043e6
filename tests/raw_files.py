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


XYZ_TO_CAMERA = np.array([[6722, -635, -963], [-4287, 12460, 2028], [-908, 2162, 5668]]) / 1e4
SRGB_TO_XYZ = np.array([[4124, 3576, 1805], [2126, 7152, 722], [193, 1192, 9505]]) / 1e4
TO_CAMERA = XYZ_TO_CAMERA @ SRGB_TO_XYZ / (XYZ_TO_CAMERA @ SRGB_TO_XYZ).sum(axis=1).max()
BLACK, WHITE = 512, 16383


def light_of(picture):
    levels = picture / np.iinfo(picture.dtype).max
    return np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def shoot_dng(path, light, orientation=1, tags=(), sensor_tags=()):
    """What a Bayer sensor records of linear sRGB, in daylight."""
    seen = light @ TO_CAMERA.T
    rows, columns = np.indices(light.shape[:2])
    mosaic = seen[rows, columns, rows % 2 + columns % 2].clip(0, 1) * (WHITE - BLACK) + BLACK

    def fractions(values):
        return [part for value in values.ravel() for part in (round(1e6 * value), 10**6)]

    camera = [(271, "s", 0, "Acme"), (272, "s", 0, "Two"), (50708, "s", 0, "Acme Two")]
    camera += [(50706, "B", 4, (1, 4, 0, 0)), (274, "H", 1, orientation), (50778, "H", 1, 21)]
    camera += [(50721, "2i", 9, fractions(XYZ_TO_CAMERA))]
    camera += [(50728, "2I", 3, fractions(TO_CAMERA.sum(axis=1))), *tags]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (254, "I", 1, 0)]
    sensor += [(50717, "H", 1, WHITE), (50714, "H", 1, BLACK), *sensor_tags]
    path.parent.mkdir(parents=True, exist_ok=True)
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(texture((8, 12, 3)), subfiletype=1, subifds=1, extratags=camera, metadata=None)
        tiff.write(np.rint(mosaic).astype("u2"), photometric="cfa", extratags=sensor, metadata=None)


def developed(path, balance=None, **options):
    """By LibRaw, as float64 on 0..1."""
    import rawpy

    white = {"user_wb": balance} if balance else {"use_camera_wb": True}
    options = {"gamma": (2.4, 12.92), "adjust_maximum_thr": 0, **white, **options}
    with rawpy.imread(str(path)) as raw:
        return raw.postprocess(no_auto_bright=True, output_bps=16, **options) / 65535
