"""Plates: a file for each slice and channel of each field."""

import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import tifffile

import fuselab
from fuselab._io.inputs import open_inputs
from fuselab._jobs.batch import Batch, stack_batch
from fuselab._jobs.groups import find_groups
from fuselab._jobs.stack_outputs import StackOutputs
from fuselab._stack.settings import StackSettings
from scenes import banded_stack, psnr, texture

OPERA = "Images/r01c0{w}f0{f}p{z:02}-ch{c}sk{t}fk1fl1.tiff"
GUID = "{c}F2A04C1-77B0-4{w}{f}{t}-9D3E-0A1B2C3D4E{z:02}"
EXPORTS = {
    OPERA: "r01c01f01",
    "images/r01c0{w}/r01c0{w}f0{f}p{z:02}-ch0{c}t0{t}.tiff": "r01c01f01",
    "assay_1_B0{w}_T000{t}F00{f}L01A0{c}Z{z:02}C0{c}.tif": "assay_1_B01_F001",
    "Image/W000{w}F000{f}T000{t}Z{z:03}C{c}.tif": "W0001F0001",
    "3433/TimePoint_{t}/ZStep_{z}/assay_B0{w}_s{f}_w{c}" + GUID + ".tif": "3433-assay_B01_s1",
    "TimePoint_{t}/B0{w}_s{f}_w{c}_z{z}.TIF": "B01_s1",
    "timepoint{t}/scan_96_t{t}_B0{w}_s{f}_w{c}_z{z}.tif": "scan_96_B01_s1",
    "B{w}-Site_{f}/img_channel00{c}_position0{w}{f}_time00000000{t}_z{z:03}.tif": "B1-Site_1",
    "Pos{w}{f}/img_00000000{t}_Cy_{c}_{z:03}.tif": "Pos11",
    "chamber--U0{w}--V00/field--X0{f}--Y00/image--L000{t}--U0{w}--V00--J08--X0{f}--Y00"
    "--T000{t}--Z{z:02}--C0{c}.ome.tif": "U01_V00_J08_X01_Y00",
    "TileScan 1_B{w}_t{t}_s0{f}_z{z}_ch0{c}.tif": "TileScan 1_B1_s01",
    "B{w}/Position {f}--t0{t}--Z{z:02}--C0{c}.tif": "B1-Position 1",
}


def save(path, image, **how):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, image, **how)


def save_numbered(folder, names, wells=2, times=2):
    """Each file's pixels spell its place. The slices are 9, 10 and 11, which sort badly as text."""
    for w, f, t, c, z in product(
        range(1, wells + 1), (1, 2), range(1, times + 1), (1, 2), (9, 10, 11)
    ):
        save(folder / names.format(w=w, f=f, t=t, c=c, z=z), np.uint8([[w, f, t, c, z]] * 2))


def places(group):
    stacks = open_inputs(pickle.loads(pickle.dumps(group.files))).stacks
    return [[[tuple(f.load()[0].tolist()) for f in stack] for stack in time] for time in stacks]


def expected(w, f):
    return [[[(w, f, t, c, z) for z in (9, 10, 11)] for c in (1, 2)] for t in (1, 2)]


def sharp(w, f, c):
    return texture((48, 64), 100 * w + 10 * f + c).astype(np.uint16) * c


def save_plate(folder, names=OPERA, wells=2):
    for w, f, c in product(range(1, wells + 1), (1, 2), (1, 2)):
        for z, plane in enumerate(banded_stack(sharp(w, f, c), 3), start=1):
            save(Path(folder, names.format(w=w, f=f, t=1, c=c, z=z)), plane)


@pytest.mark.parametrize("names", EXPORTS)
def test_every_file_of_an_export_finds_its_place(tmp_path, names):
    save_numbered(tmp_path, names)
    groups = find_groups(tmp_path, None, [])
    assert groups[0].name == EXPORTS[names]
    assert len({group.name for group in groups}) == 4
    assert sorted(map(places, groups)) == [expected(w, f) for w in (1, 2) for f in (1, 2)]


@pytest.mark.parametrize(
    "pattern",
    [
        "day{time}/{well} f{field} *({channel}) {z}.tif",
        r"day(?P<Time>\d)/(?P<Well>\w+) f(?P<Site>\d).*\((?P<Channel>\w+)\) (?P<Z>\d+)",
    ],
)
def test_a_pattern_describes_other_names(tmp_path, pattern):
    save_numbered(tmp_path, "day{t}/B{w} f{f} {z}{c}ms(wv{c}) {z}.tif")
    groups = find_groups(tmp_path, None, [], pattern)
    assert [group.name for group in groups] == ["B1_1", "B1_2", "B2_1", "B2_2"]
    assert places(groups[2]) == expected(2, 1)


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("{well}_{z}.png", "fits none"),
        ("*.tiff", "names no part"),
        ("{z}{z}", "not understood"),
        ("{field}p{z}-*", "has the field, channel and slice of"),
    ],
)
def test_a_wrong_pattern_is_refused(tmp_path, pattern, words):
    save_numbered(tmp_path, OPERA)
    with pytest.raises(fuselab.FuselabError, match=words):
        places(find_groups(tmp_path, None, [], pattern)[0])


def test_thumbnails_and_projections_are_no_slices(tmp_path):
    for names in (
        "TimePoint_{t}/ZStep_{z}/a_B0{w}_s{f}_w{c}.tif",
        "TimePoint_{t}/ZStep_{z}/a_B0{w}_s{f}_w{c}_thumb" + GUID + ".tif",
        "TimePoint_{t}/ZStep_0/a_B0{w}_s{f}_w{c}.tif",
        "TimePoint_{t}/a_B0{w}_s{f}_w{c}.tif",
    ):
        save_numbered(tmp_path, names, wells=1)
    assert [places(g) for g in find_groups(tmp_path, None, [])] == [expected(1, 1), expected(1, 2)]


def test_missing_files_are_never_passed_over(tmp_path):
    save_numbered(tmp_path, OPERA, times=1)
    (tmp_path / "Images/r01c01f01p10-ch2sk1fk1fl1.tiff").unlink()
    for file in tmp_path.glob("Images/r01c01f02*ch1*"):
        file.unlink()
    with pytest.warns(fuselab.FuselabWarning, match="where most have 6") as caught:
        first, *_ = find_groups(tmp_path, None, [])
    assert len(caught) == 2
    with pytest.raises(fuselab.FuselabError, match=r"p10-ch1.*no counterpart of ch2"):
        places(first)


def test_a_channel_of_one_plane_is_that_plane(cli):
    save_plate("plate", wells=1)
    for file in Path("plate/Images").glob("*p0[23]-ch1*"):
        file.unlink()
    assert cli("stack", "--batch", "plate", "-o", "out").code == 0
    lone, fused = tifffile.imread("out/r01c01f02.tif")
    np.testing.assert_allclose(lone, banded_stack(sharp(1, 2, 1), 3)[0], atol=1)
    assert psnr(fused, sharp(1, 2, 2), 510) > 27


def test_a_plate_gives_one_multichannel_file_a_field_and_resumes(cli):
    save_plate("plate")
    cli("stack", "plate/Images", "-o", "one.tif").refused("different fields", "--batch")
    assert "4 stacked" in cli("stack", "--batch", "plate", "-o", "plate/out").err
    for w, f, c in product((1, 2), repeat=3):
        fused = tifffile.imread(f"plate/out/r01c0{w}f0{f}.tif")[c - 1]
        assert psnr(fused, sharp(w, f, c), 255 * c) > 27
    Path("plate/out/r01c02f01.tif").unlink()
    assert "1 stacked, 3 already" in cli("stack", "--batch", "plate", "-o", "plate/out").err


def test_the_wells_of_two_plates_stay_apart(cli):
    save_plate("monday", wells=1)
    save_plate("tuesday", wells=1)
    assert cli("stack", "--batch", "monday/Images", "tuesday", "-o", "out").code == 0
    assert sorted(file.stem for file in Path("out").glob("*.tif")) == [
        f"{day}-r01c01f0{f}" for day in ("monday", "tuesday") for f in (1, 2)
    ]


def test_one_field_needs_no_batch(cli):
    save_plate("plate")
    assert cli("stack", "plate/Images/r01c02f01*", "-o", "one.tif").code == 0
    assert psnr(tifffile.imread("one.tif")[1], sharp(2, 1, 2), 510) > 27


@pytest.mark.parametrize("kind", ["ome", "imagej"])
def test_a_well_with_a_whole_stack_for_each_field(cli, kind):
    for f in (1, 2):
        cube = np.array([banded_stack(sharp(1, f, c), 3) for c in (1, 2)]).swapaxes(0, 1)
        save(f"plate/B02/field{f}.tif", cube, metadata={"axes": "ZCYX"}, **{kind: True})
    cli("stack", "plate/B02", "-o", "one.tif").refused("field1.tif", "whole stack", "--batch")
    assert cli("stack", "--batch", "plate", "-o", "out").code == 0
    assert psnr(tifffile.imread("out/B02-field2.tif")[0], sharp(1, 2, 1)) > 27


def test_photos_beside_a_plate_and_chance_names_are_stacked_as_ever(tmp_path):
    save_numbered(tmp_path, OPERA, wells=1)
    for z in (1, 2):
        save(tmp_path / f"ant/shot{z}_z{z}.tif", np.zeros((2, 2), np.uint8))
        save(tmp_path / f"bee/wing_z{z}.tif", np.zeros((2, 2), np.uint8))
    sizes = {group.name: len(group.files) for group in find_groups(tmp_path, None, [])}
    assert sizes == {"r01c01f01": 12, "r01c01f02": 12, "ant": 2, "bee": 2}


@pytest.mark.slow
def test_a_cluster_gives_the_same_files(tmp_path):
    from distributed import LocalCluster

    def run(folder, scheduler=None):
        batch = Batch([tmp_path / "plate"], StackSettings(), StackOutputs(image=tmp_path / folder))
        return [outcome.status for outcome in stack_batch(batch, scheduler)]

    save_plate(tmp_path / "plate", wells=1)
    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster:
        assert run("there", cluster.scheduler_address) == run("here") == ["done"] * 2
    assert run("there") == ["skipped"] * 2
    here, there = (tifffile.imread(tmp_path / f"{at}/r01c01f02.tif") for at in ("here", "there"))
    np.testing.assert_array_equal(here, there)


def test_each_position_of_a_file_is_a_job_of_its_own(cli):
    Path("in").mkdir()
    with tifffile.TiffWriter("in/scan.ome.tif") as tiff:
        tiff.write(sharp(1, 1, 1))
        for f in (1, 2):
            tiff.write(np.array(banded_stack(sharp(1, f, 1), 5)), metadata={"axes": "ZYX"})
    first = cli("stack", "--batch", "in", "-o", "out")
    assert first.code == 0
    assert "one Z slice, so it is passed over" in first.err
    assert "2 stacked, 0 already finished, 1 passed over" in first.err
    assert sorted(file.name for file in Path("out").glob("*.tif")) == ["scan-p1.tif", "scan-p2.tif"]
    assert psnr(tifffile.imread("out/scan-p2.tif"), sharp(1, 2, 1)) > 27
    assert "scan-p2: already finished" in cli("stack", "--batch", "in", "-o", "out").err


@pytest.mark.parametrize("kind", ["ome", "imagej"])
def test_a_stack_in_two_files_is_joined_but_two_time_points_are_not(cli, kind):
    cube = np.array([banded_stack(sharp(1, 1, c), 6) for c in (1, 2)]).swapaxes(0, 1)
    for name, slices in {"top": cube[:3], "bottom": cube[3:], "t1": cube, "t2": cube + 1}.items():
        save(f"{name}.tif", slices, metadata={"axes": "ZCYX"}, **{kind: True})
    assert "taken to follow" in cli("stack", "top.tif", "bottom.tif", "-o", "joined.tif").err
    assert cli("stack", "t1.tif", "-o", "whole.tif").code == 0
    np.testing.assert_array_equal(tifffile.imread("joined.tif"), tifffile.imread("whole.tif"))
    cli("stack", "t1.tif", "t2.tif", "-o", "blend.tif").refused("whole stack")


def test_plain_stacks_in_a_folder_are_not_joined_in_silence(cli):
    for f in (1, 2):
        slices = np.array(banded_stack(sharp(1, f, 1), 3))
        save(f"in/{f}.tif", slices, photometric="rgb", planarconfig="separate")
    with pytest.warns(fuselab.FuselabWarning, match=r"2\.tif are taken to follow"):
        open_inputs("in", axes="ZYX")
    assert cli("stack", "--batch", "in", "-o", "out", "--axes=ZYX").code == 0
    assert psnr(tifffile.imread("out/2.tif"), sharp(1, 2, 1)) > 27


@pytest.mark.parametrize(
    ("names", "given", "words"),
    [
        ("Pos{f}/img_000000000_DAPI_{z:03}.tif", "Pos*/*.tif", "different fields"),
        ("a_B02_s{f}_w1.tif", "*.tif", "different fields"),
        ("a_B02_s1_w{c}.tif", "*.tif", "channels and not slices"),
    ],
)
def test_files_of_different_things_are_not_one_stack(tmp_path, names, given, words):
    save_numbered(tmp_path, names, wells=1, times=1)
    with pytest.raises(fuselab.FuselabError, match=words):
        open_inputs(tmp_path / given)


def test_the_command_line_takes_a_pattern(cli):
    save_plate("scan", "well{w}/site{f} dye{c} {z}.tif", wells=1)
    pattern = "{well}/{field} {channel} {z}.tif"
    assert cli("stack", "--batch", "scan", "-o", "out", "--pattern", pattern).code == 0
    with tifffile.TiffFile("out/well1_site2.tif") as tiff:
        assert tiff.imagej_metadata["Labels"] == ["dye1", "dye2"]
        assert psnr(tiff.asarray()[1], sharp(1, 2, 2), 510) > 27
