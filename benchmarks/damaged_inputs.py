"""Seeded damaged files of every format through the command line.

A run passes if it succeeds, or stops with one error line that names a file. It fails on a
traceback, a hang, a crash, any other message, a changed input, or a partial output. Linux only.
"""

import argparse
import contextlib
import gc
import io
import os
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

os.environ.update(FUSELAB_THREADS="1", OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")  # for fork

from damaged.damage import flip, splice, truncate
from damaged.giants import giants
from damaged.samples import Sample, samples
from damaged.trial import Run, capped, fault, files_here, in_this_process


def lay_out(files: dict[Path, bytes]) -> None:
    """With one date for all, so that records stay true of the files that they describe."""
    for folder in Path().iterdir():
        shutil.rmtree(folder)
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (1e9, 1e9))


def sound_files(sample: Sample) -> dict[Path, bytes]:
    """Each command must succeed on these, which also warms this process up."""
    own = {sample.name: sample.content} if sample.content else {}
    files = {Path("in", name): content for name, content in {**sample.beside, **own}.items()}
    for command in sample.commands:
        lay_out(files)
        with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
            if in_this_process(command.format(f"in/{sample.name}")):
                sys.exit(f"the sound {sample.format} sample fails: {said.getvalue()}")
    if own:
        return files
    records = {path: path.read_bytes() for path in Path().glob(sample.name)}
    return files_here() | {path: _redated(text) for path, text in records.items()}


def _redated(record: bytes) -> bytes:
    for path in files_here():
        record = record.replace(b"%d" % path.stat().st_mtime_ns, b"%d" % 10**18)
    return record


def try_damaged(sample: Sample, sound: dict[Path, bytes], seed: str, keep: Path | None) -> str:
    random = Random(seed)
    targets = sorted(path for path in sound if path.match(sample.name))
    target, command = random.choice(targets), random.choice(sample.commands)
    damage = random.choice(random.choice([(flip, flip, truncate, splice), sample.aimed]))
    files = sound | {target: damage(sound[target], random)}
    lay_out(files)
    run = capped(command := command.format(target))
    if not (found := fault(command, run, files)):
        return "refused" if run.code else "read"
    report(f"{seed}: {found} after {damage.__name__}", command, run)
    if keep:
        shutil.copytree(".", keep / seed.replace(" ", "-"), dirs_exist_ok=True)
    return "failed"


def report(title: str, command: str, run: Run) -> None:
    print(f"{title}: fuselab {command}", *(f"    {line[:300]}" for line in run.lines[:6]), sep="\n")


def try_giants() -> int:
    """Returns how many were not refused for their size within a second."""
    failures, slowest = 0, 0.0
    for name, content in giants().items():
        lay_out(files := {Path("in", name): content})
        run = capped(command := f"stack in/{name} in/{name} -o out/a.tif")
        slowest = max(slowest, run.seconds)
        # FFmpeg has a lower limit of its own, and calls such a header invalid.
        reason = "Invalid data" if name.endswith(".avi") else "over the limit"
        if fault(command, run, files) or reason not in "".join(run.lines) or run.seconds > 1:
            failures += 1
            report(f"a gigapixel claim, after {run.seconds:.2f} s", command, run)
    print(f"Gigapixel claims: {failures} of {len(giants())} failed; slowest {slowest:.3f} s")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", metavar="FORMAT")
    parser.add_argument("--keep", type=lambda text: Path(text).absolute(), help="for failed cases")
    parser.add_argument("--no-giants", action="store_true", help="leave out the timed part")
    options = parser.parse_args()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        (work := Path(scratch, "work")).mkdir()
        every = samples(work)
        for index, sample in enumerate(every):
            if options.only and sample.format not in options.only:
                continue
            sound = sound_files(sample)
            gc.freeze()  # or each child's first collection copies every page
            for number in range(index, options.count, len(every)):
                seed = f"{sample.format} {options.seed} {number}"
                counts[sample.format][try_damaged(sample, sound, seed, options.keep)] += 1
        failures = 0 if options.no_giants else try_giants()
    counts["All"] = sum(counts.values(), Counter())
    print("| Format | Read | Refused | Failed |\n| --- | --- | --- | --- |")
    for name, count in counts.items():
        print(f"| {name} | {count['read']} | {count['refused']} | {count['failed']} |")
    sys.exit(1 if failures or counts["All"]["failed"] else 0)


if __name__ == "__main__":
    main()
