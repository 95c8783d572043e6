"""The time to score MSRS triples that are already in memory, against decoding their three PNGs.

The fused image is the pixel-wise maximum. Set ``FUSELAB_THREADS=1`` for one core.
"""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import fuselab
from common import DATA, decode_yardstick, median_time
from fuselab._core.work import thread_count
from fuselab.metrics._table import METRICS

EIGHT = "en sd sf mi scd vif qg ssim"
SLOW = ("qp", "fmi")
GROUPS = {
    EIGHT: EIGHT.split(),
    "all but qp and fmi": [name for name in METRICS if name not in SLOW],
    **{name: [name] for name in SLOW},
}
EVERY = 30


def time_triple(ir_file: Path, fused_file: Path) -> list[tuple[float, float]]:
    """For each group: its seconds, and the yardstick's, timed just before it."""
    visible_file = DATA / "msrs" / "vi" / ir_file.name
    ir, visible = fuselab.read(ir_file), fuselab.read(visible_file)
    fused = ir.clip(min=visible)
    fuselab.write(fused_file, fused, overwrite=True)
    times = []
    for names in GROUPS.values():
        decode = decode_yardstick([fused_file, ir_file, visible_file])
        work = partial(fuselab.score, fused, ir=ir, visible=visible, metrics=names)
        times.append((median_time(work), decode))
    return times


def main() -> None:
    files = sorted((DATA / "msrs" / "ir").iterdir())[::EVERY]
    with tempfile.TemporaryDirectory() as folder:
        triples = [time_triple(file, Path(folder) / "fused.png") for file in files]
    print(f"Medians over {len(files)} triples, with {thread_count()} threads")
    for name, times in zip(GROUPS, zip(*triples, strict=True), strict=True):
        seconds, decode = map(statistics.median, zip(*times, strict=True))
        ratio = statistics.median(seconds / decode for seconds, decode in times)
        print(f"{name}: {1000 * seconds:.1f} ms, {ratio:.2f} x decode ({1000 * decode:.1f} ms)")


if __name__ == "__main__":
    main()
