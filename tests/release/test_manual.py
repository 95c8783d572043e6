"""Zensical checks the manual's links and anchors, but not its table of contents."""

import re
import runpy
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_contents_list_every_page_and_no_other(tmp_path):
    runpy.run_path(str(DOCS / "make_reference.py"))["write_pages"](tmp_path / "reference")
    written = {page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")}
    generated = {page.relative_to(tmp_path).as_posix() for page in tmp_path.rglob("*.md")}
    _, contents = (DOCS.parent / "mkdocs.yml").read_text().split("\nnav:")
    assert set(re.findall(r"[\w/-]+\.md", contents)) == written | generated
