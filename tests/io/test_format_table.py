from collections import Counter

import numpy as np
import pytest

import fuselab
from fuselab._io import read
from fuselab._io.formats.table import FORMATS, identify
from fuselab._io.frame import naming_failures

WRITTEN = [(row, suffix) for row in FORMATS if row.writer for suffix in row.suffixes]


def test_each_suffix_belongs_to_one_format():
    counts = Counter(suffix for row in FORMATS for suffix in row.suffixes)
    assert counts[".jpg"] == max(counts.values()) == 1


@pytest.mark.parametrize(("row", "suffix"), WRITTEN, ids=[suffix for _, suffix in WRITTEN])
def test_what_is_written_is_recognised_under_any_name(tmp_path, row, suffix):
    image = np.full((8, 8), 77, np.uint8)
    fuselab.write(tmp_path / f"a{suffix}", image)
    renamed = (tmp_path / f"a{suffix}").rename(tmp_path / "b.dat")
    assert identify(renamed) is row
    np.testing.assert_array_equal(fuselab.read(renamed), image)


def test_a_thermal_file_is_identified_once(data, monkeypatch):
    asked = []
    monkeypatch.setattr(read, "identify", lambda path: asked.append(path) or identify(path))
    path = data / "radiometric" / "t640-box.jpg"
    fuselab.fuse_thermal(path, align="none")
    assert asked == [path]


def test_a_librarys_words_do_not_decide_the_kind_of_error():
    with pytest.raises(fuselab.FuselabError, match="a: damaged"), naming_failures("a"):
        raise ValueError("unsupported marker")
