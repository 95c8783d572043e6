"""The default result's PSNR at places in real stacks where one frame is sharp throughout.

``places.csv`` is model-labelled. Its "set aside" half is for judging a finished change, and is only
scored with ``--set-aside``. Name a folder to score its ``STACK.png`` files in place of new results.
"""

import argparse
import csv
import runpy
import shutil
import tempfile
from pathlib import Path

import numpy as np

import fuselab
from common import DATA

PLACES = Path(__file__).with_name("places.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path)
    parser.add_argument("--set-aside", action="store_true")
    arguments = parser.parse_args()
    half = "set aside" if arguments.set_aside else "open"
    rows = csv.DictReader(PLACES.read_text().splitlines())
    wanted = {(row["stack"], row["place"]) for row in rows if row["half"] == half}
    score = runpy.run_path(str(DATA.parent / "tools" / "match_places.py"))["score"]
    values = []
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(PLACES, folder)
        for name in sorted({stack for stack, _ in wanted}):
            (frames,), link = DATA.glob(f"*/{name}"), Path(folder, name)
            link.symlink_to(frames)
            result = Path(arguments.results or folder, f"{name}.png")
            if not arguments.results:
                fuselab.write(result, fuselab.fuse_stack(frames).image)
            for place, value in score(link, result).items():
                if (name, place) in wanted:
                    values.append(value)
                    print(f"{name}, {place}: {value:.1f} dB")
    print(f"Mean of {len(values)}: {np.mean(values):.2f} dB")


if __name__ == "__main__":
    main()
