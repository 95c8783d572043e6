"""The nonsubsampled contourlet transform, with a sparse lowpass band.

Y. Liu, S. Liu and Z. Wang, "A general framework for image fusion based on multi-scale transform and
sparse representation", Information Fusion 24, 2015.

The lowpass bands are fused as ``sr`` fuses images. In the others the larger magnitude wins, with a
3x3 consistency check. The defaults are those of the authors' program: four scales, a step of 2.

Departures: ``sr``'s own dictionary and copying of patches; directional filters that are upsampled
at coarse scales, as da Cunha, Zhou and Do describe; and colour follows the choices made on the
gray, where that program fuses each channel alone.
"""

from .._core.arrays import Array
from .nsct_bands import ContourletOptions, PairFusion
from .sources import Sources, pair_by_pair
from .sr import PatchVote, SrOptions, Step, Tolerance


class NsctSrOptions(ContourletOptions, frozen=True, kw_only=True):
    step: Step = 2
    tolerance: Tolerance = 0.1


def fuse_nsct_sr(sources: Sources, options: NsctSrOptions) -> Array:
    def fuse_pair(first: Array, second: Array) -> Array:
        fusion = PairFusion(first, second, options)
        fusion.take_strongest()
        lowpass = fusion.transform.lowpass()
        first_low, second_low = map(fusion.transform.crop, fusion.coefficients(lowpass))
        vote = PatchVote(first_low, SrOptions(step=options.step, tolerance=options.tolerance))
        vote.add(second_low)
        fusion.take(lowpass, fusion.transform.pad(vote.share(0)))
        return fusion.result()

    return pair_by_pair(fuse_pair, sources)
