"""A file is replaced only on request, or by the job that wrote it from the same sources."""

import os
import random
import shutil
from pathlib import Path

import pytest

import fuselab
from fuselab._cli import main
from scenes import banded_stack, texture

BATCH = ["stack", "--batch", "-o", "results", "--align=none", "--method=ave"]


def save_shoot(folder, seed, stacks=("stack1",)):
    for number, stack in enumerate(stacks):
        for index, frame in enumerate(banded_stack(texture((32, 48), 10 * seed + number), 3)):
            fuselab.write(path := f"{folder}/{stack}/{index}.bmp", frame, overwrite=True)
            os.utime(path, (0, 0))  # as from an archive: names, sizes and dates are all alike


def contents(folder="results"):
    files = (path for path in Path(folder).rglob("*.*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".fuselab" not in str(path)}


def retouch(path):
    """An edit that keeps the file's size and date."""
    status, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 2] += 1 if content[len(content) // 2] < 255 else -99
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("second", ["tuesday", "monday"], ids=["another folder", "a reused card"])
def test_another_shoot_does_not_replace_the_first(cli, second):
    save_shoot("monday", 0)
    cli(*BATCH, "monday")
    first = contents()
    save_shoot(second, 1)
    outcome = cli(*BATCH, second)
    assert (outcome.code, contents()) == (1, first)
    assert "other sources" in outcome.err
    assert cli(*BATCH, second, "--overwrite").code == 0
    assert contents() != first


def test_moving_the_shoot_and_the_results_changes_nothing(cli):
    save_shoot("monday", 0)
    cli(*BATCH, "monday", "-o", "old")
    Path("monday").rename("archive")
    Path("old").rename("results")
    assert "1 already finished" in cli(*BATCH, "archive").err
    assert "1 stacked" in cli(*BATCH, "archive", "--bit-depth=16").err


@pytest.mark.parametrize("command", ["thermal", "bench"])
def test_other_pairs_do_not_replace_the_first(cli, command):
    def run(day, seed):
        for band, side in enumerate(("ir", "vi")):
            fuselab.write(f"{day}/{side}/a.png", texture((64, 64), seed + band))
        bench = [day, "--methods=max", "--metrics=en"]
        given = bench if command == "bench" else [f"{day}/ir", f"{day}/vi", "--align=none"]
        return cli(command, *given, "-o", "results").code

    assert run("monday", 0) == 0
    first = contents()
    assert (run("tuesday", 2), contents()) == (1, first)


@pytest.mark.parametrize("batch", [True, False])
def test_no_aligned_frame_is_stale(cli, batch):
    save_shoot("monday", 0)
    alone = ["stack", "monday/stack1", "-o", "a.tif", "--method=ave", "--overwrite"]
    command = [*([*BATCH, "monday"] if batch else alone), "--save-aligned=frames", "--align=none"]
    cli(*command)
    assert len(contents("frames")) == 3
    assert cli(*command, "--last=1").code == 0
    assert len(contents("frames")) == 2


def test_an_edited_aligned_frame_is_kept(cli):
    save_shoot("monday", 0)
    cli(*BATCH, "monday", "--save-aligned=frames")
    retouch(Path("frames/stack1-aligned/aligned-0002.tif"))
    edited = contents("frames")
    for option in ("--last=1", "--bit-depth=16"):
        assert (
            "aligned-0002.tif: exists" in cli(*BATCH, "monday", "--save-aligned=frames", option).err
        )
    assert contents("frames") == edited


def test_a_map_from_other_settings_does_not_count_as_finished(cli):
    save_shoot("monday", 0)
    cli(*BATCH, "monday", "--save-aligned=frames")
    cli(*BATCH, "monday", "--last=1")
    assert "1 stacked" in cli(*BATCH, "monday", "--last=1", "--save-aligned=frames").err


def run_until(arguments, renames, stop):
    """Run in a child process, which calls ``stop`` in place of a rename after that many."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    rename, left = Path.replace, iter(range(renames))
    Path.replace = lambda old, new: stop() if next(left, None) is None else rename(old, new)
    try:
        main(arguments)
    finally:
        os._exit(0)


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked child")
@pytest.mark.parametrize("seed", range(6))
def test_random_histories_lose_nothing(cli, seed):
    chance, days = random.Random(seed), ["monday", "tuesday"]
    options = [[], ["--bit-depth=16"], ["--last=1"], ["--format=png"]]
    for number, day in enumerate(days):
        save_shoot(day, number, ("stack1", "stack2"))
    day, option, makers = days[0], [], {}
    for _ in range(40):
        before = contents()
        step = chance.choice(["run", "run", "interrupt", "kill", "edit", "option", "day", "delete"])
        arguments = [*BATCH, day, *option, "--save-aligned=results/frames"]
        if step == "option":
            option = chance.choice(options)
        elif step == "day":
            day = chance.choice(days)
        elif step == "edit" and before:
            retouch(path := chance.choice(sorted(before)))
            makers[path] = "the user"
        elif step == "delete":  # what the user does to get going again
            for path in before:
                if makers[path] != day and chance.random() < 0.8:
                    path.unlink()
        elif step in ("run", "interrupt", "kill"):
            renames = 99 if step == "run" else chance.randrange(12)
            run_until(arguments, renames, interrupt if step == "interrupt" else lambda: os._exit(1))
            after = contents()
            changed = {path for path in before | after if before.get(path) != after.get(path)}
            for path in changed & before.keys():  # the table only lists the last run's results
                assert makers[path] in (days if path.name == "results.csv" else [day]), path
            makers |= dict.fromkeys(changed, day)
    shutil.rmtree("results/frames", ignore_errors=True)
    for path in contents():
        path.unlink()
    assert cli(*BATCH, day).code == 0
