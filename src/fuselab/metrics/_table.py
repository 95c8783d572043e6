"""The table of metrics. Scoring, ``fuselab list`` and the docs all read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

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


@dataclass(frozen=True)
class Metric:
    function: Callable[..., float]
    needs: Literal["fused", "targets", "sources", "two sources", "references"]
    """References are the truth if there is one, and else the sources."""
    summary: str
    higher_is_better: bool = True
    by_default: bool = True
    """Otherwise it is scored only when it is named."""
    in_colour: bool = False
    """It takes the images as they are, and the sources one at a time."""
    resolution: float = 0.0
    """The least difference between two scores that says which is better; 0 if none is stated."""


METRICS = {
    "tbc": Metric(tbc, "targets", "Contrast of warm targets against the ring around them"),
    "tbc_n": Metric(tbc_n, "targets", "The same, lowered by noise"),
    "en": Metric(en, "fused", "Entropy"),
    "ag": Metric(ag, "fused", "Average gradient"),
    "sd": Metric(sd, "fused", "Standard deviation"),
    "sf": Metric(sf, "fused", "Spatial frequency"),
    "ei": Metric(ei, "fused", "Edge intensity"),
    "ce": Metric(ce, "sources", "Cross entropy of the histograms", higher_is_better=False),
    "mi": Metric(mi, "sources", "Mutual information"),
    "qnmi": Metric(qnmi, "sources", "Normalised mutual information"),
    "ncie": Metric(ncie, "sources", "Nonlinear correlation information entropy"),
    "qg": Metric(qg, "sources", "Edges kept from the sources"),
    "qp": Metric(qp, "sources", "Phase congruency kept from the sources"),
    "qw": Metric(qw, "sources", "Piella's similarity, weighted by salience"),
    "qe": Metric(qe, "sources", "Piella's similarity of the images and of their edges"),
    "qy": Metric(qy, "two sources", "Yang's similarity"),
    "qcb": Metric(qcb, "sources", "Visible contrast kept from the sources"),
    "qcv": Metric(qcv, "sources", "Visible error in salient regions", higher_is_better=False),
    "scd": Metric(scd, "two sources", "Sum of the correlations of differences"),
    "cc": Metric(cc, "sources", "Correlation with the sources"),
    "vif": Metric(vif, "sources", "Visual information fidelity, summed over the sources"),
    "viff": Metric(viff, "sources", "Han's visual information fidelity for fusion"),
    "ssim": Metric(ssim, "references", "Structural similarity"),
    "ms_ssim": Metric(ms_ssim, "references", "Multi-scale structural similarity"),
    "psnr": Metric(psnr, "references", "Peak signal-to-noise ratio"),
    "rmse": Metric(rmse, "references", "Root mean squared error", higher_is_better=False),
    "fmi": Metric(fmi, "sources", "Feature mutual information"),
    "nabf": Metric(nabf, "sources", "Edge artefacts that fusion added", higher_is_better=False),
    "mef_ssim": Metric(
        mef_ssim, "sources", "Similarity to an ideal blend of exposures", by_default=False
    ),
    "refocus": Metric(
        refocus,
        "sources",
        "How well a focus stack's result, blurred again, predicts the frames",
        by_default=False,
        in_colour=True,
        resolution=1.0,
    ),
}
ALIASES = {"qabf": "qg"}


def metric_named(name: str) -> Metric:
    """By its own name or an alias."""
    return METRICS[ALIASES.get(name, name)]
