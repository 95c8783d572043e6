"""Pairs that are added to a drone's card after it was fused."""

import json
from pathlib import Path

import numpy as np
import pytest

import fuselab
from fuselab._align.rig import Rig
from fuselab._jobs import thermal_folders
from scenes import texture

CARD = ["thermal", "card", "-o", "out", "--method=max"]


def add_pair(number):
    fuselab.write(f"card/DJI_{number:04}_T.png", texture((24, 32), number))
    fuselab.write(f"card/DJI_{number:04}_V.png", texture((48, 64), number))


@pytest.fixture(autouse=True)
def finished_card(cli, monkeypatch):
    def shifted_by_the_count(settings, ir, visible, pairs, *_):
        matrix = np.array([[2, 0, len(list(pairs)) / 3], [0, 2, 0], [0, 0, 1]], float)
        return Rig(matrix, ir[:2], visible[:2], "affine")

    monkeypatch.setattr(thermal_folders, "find_rig", shifted_by_the_count)
    add_pair(1)
    add_pair(2)
    assert "2 fused" in cli(*CARD).err


def change_records(change):
    for file in Path("out/.fuselab").glob("*.json"):
        file.write_text(json.dumps(change(json.loads(file.read_text()))))


def shifts():
    values = (json.loads(f.read_text())["value"] for f in Path("out/.fuselab").glob("*.json"))
    return {round(3 * value["matrix"][0][2]) for value in values if value}


def test_only_new_pairs_are_fused_and_with_the_first_rig(cli):
    for number in 3, 4:
        add_pair(number)
        assert f"1 fused, {number - 1} already finished" in cli(*CARD).err
    assert shifts() == {2}
    assert "4 fused" in cli(*CARD, "--overwrite").err
    assert shifts() == {4}
    assert "4 already finished" in cli(*CARD).err


def test_records_that_hold_no_rig_give_the_first_one_again(cli, monkeypatch):
    with monkeypatch.context() as patch:
        fuse = thermal_folders._fuse
        patch.setattr(thermal_folders, "_fuse", lambda *given: fuse(*given) and None)
        cli(*CARD, "--overwrite")
    assert shifts() == set()
    for number in 3, 4:
        add_pair(number)
        assert f"1 fused, {number - 1} already finished" in cli(*CARD).err
    assert shifts() == {2}


def test_another_alignment_finds_the_rig_again(cli):
    add_pair(3)
    assert "3 fused" in cli(*CARD, "--align=affine").err
    assert shifts() == {3}


def test_a_damaged_rig_is_not_used(cli):
    def damaged(record):
        record["value"]["matrix"][0][2] = 9.0
        return record

    change_records(damaged)
    assert cli(*CARD).code == 0
    assert shifts() == {2}
