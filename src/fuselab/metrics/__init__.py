"""Fusion quality metrics, one plain function each.

Images are ``(H, W)`` or ``(H, W, 3)`` RGB arrays of ``uint8``, ``uint16`` or floats in 0..1; give
``data_range`` for anything else. All but ``refocus`` score gray on 0..255: colour becomes the gray
of MATLAB's ``rgb2gray``, rounded to whole levels. An undefined score is NaN, with a warning.
"""

from ._ag import ag
from ._cc import cc
from ._ce import ce
from ._ei import ei
from ._en import en
from ._fmi import fmi
from ._mef_ssim import mef_ssim
from ._mi import mi
from ._ms_ssim import ms_ssim
from ._nabf import nabf
from ._ncie import ncie
from ._psnr import psnr
from ._qcb import qcb
from ._qcv import qcv
from ._qe import qe
from ._qg import qg
from ._qnmi import qnmi
from ._qp import qp
from ._qw import qw
from ._qy import qy
from ._refocus import refocus
from ._rmse import rmse
from ._scd import scd
from ._sd import sd
from ._sf import sf
from ._ssim import ssim
from ._tbc import tbc, tbc_n
from ._vif import vif
from ._viff import viff

__all__ = [
    "ag",
    "cc",
    "ce",
    "ei",
    "en",
    "fmi",
    "mef_ssim",
    "mi",
    "ms_ssim",
    "nabf",
    "ncie",
    "psnr",
    "qcb",
    "qcv",
    "qe",
    "qg",
    "qnmi",
    "qp",
    "qw",
    "qy",
    "refocus",
    "rmse",
    "scd",
    "sd",
    "sf",
    "ssim",
    "tbc",
    "tbc_n",
    "vif",
    "viff",
]
