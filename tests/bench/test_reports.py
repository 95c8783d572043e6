import csv
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

from fuselab._bench.report.latex import LatexStyle, as_latex
from fuselab._bench.report.summary import as_markdown
from fuselab._bench.report.verdicts import verdict
from fuselab._bench.results import Results, Row
from fuselab._bench.scenes import Scene
from fuselab._bench.statistics import Summary, holm, summarise
from fuselab._bench.work import Scoring


def results_of(metric, **scores):
    rows = [
        Row(method=method, scene=Scene(str(index), ()), file=None, scores={metric: value})
        for method, values in scores.items()
        for index, value in enumerate(values)
    ]
    scoring = Scoring(
        metrics=(metric,), convention="mfif", data_range=None, margin=0, crop_border=False
    )
    return Results(
        dataset=Path(), layout="", scoring=scoring, parameters={}, rows=rows, problems=[], notes=[]
    )


@pytest.mark.parametrize(("metric", "best"), [("qg", 3), ("qcv", 1)])
def test_the_best_and_second_best_are_marked(metric, best):
    results = results_of(metric, a=[1], b=[3], c=[2])
    columns = summarise(results)
    markdown, latex = (
        as_markdown(results, columns),
        as_latex({"": Summary(results, columns)}, LatexStyle()),
    )
    assert re.findall(r"\| (\*+)(\d)", markdown) == [("**", str(best)), ("*", "2")]
    assert re.findall(r"\\(\w+)\{(\d)", latex) == [("textbf", str(best)), ("underline", "2")]
    assert "mfif convention" in markdown
    assert "mfif convention" in latex


def test_tests_are_paired_and_corrected():
    base = np.arange(8) * 100.0  # so wide that an unpaired test would see nothing
    gaps = np.arange(1, 9) / 10
    (column,) = summarise(results_of("qg", best=base, tied=base, c=base - gaps, d=base - 2 * gaps))
    assert [cell.rank for cell in column.cells.values()] == [1, 1, 2, 3]
    # Eight differences of one sign have a chance of 2 in 2**8, and there are two tests.
    assert column.cells["c"].p == column.cells["d"].p == pytest.approx(2 * 2 / 2**8)
    np.testing.assert_allclose(holm([0.04, 0.01, 0.03]), [0.06, 0.03, 0.06])


def test_the_interval_is_that_of_the_mean():
    values = np.random.default_rng(0).normal(size=400)
    cell = summarise(results_of("qg", a=values))[0].cells["a"]
    margin = 1.96 * values.std() / 20
    assert (cell.mean - cell.low, cell.high - cell.mean) == pytest.approx((margin, margin), rel=0.1)


def test_an_undefined_score_drops_its_scene_for_every_method():
    results = results_of("qg", a=[1, 100, 3], b=[4, math.nan, 6], broken=[0, 0, 0])
    rows = [replace(row, error="x") if row.method == "broken" else row for row in results.rows]
    results = replace(results, rows=rows)
    (column,) = summarise(results)
    assert {method: cell.mean for method, cell in column.cells.items()} == {"a": 2, "b": 5}
    assert "qg (2). Left out, having no scores: broken" in as_markdown(results, [column])


def test_names_stay_text(cli, pairs, one_process):
    pairs(2)
    for file in list(Path().glob("*/s0*")):
        file.rename(file.with_name(file.name.replace("s0", "=1+1 $^$ 猫")))
    name = r"@<img src>|*a*_[b](c)&\input{x}%"
    outcome = cli("bench", "data", "-o", "out", "--metrics=ag", "--fused", f"{name}=good", "poor")
    assert (outcome.code, "warning" in outcome.err) == (0, False)
    text = {file.name: file.read_text("utf-8-sig") for file in Path("out").glob("[!.]*")}
    first = next(
        row for row in csv.DictReader(text["scores.csv"].splitlines()) if "猫" in row["file"]
    )
    assert (first["method"], first["scene"]) == (f"'{name}", "'=1+1 $^$ 猫")
    escaped = r"@&lt;img src&gt;|*a*_[b](c)&amp;\input{x}%"
    assert f">{escaped}</td>" in MarkdownIt().enable("table").render(text["summary.md"])
    latex = r"\textbar{}{*}a{*}\_{[}b{]}(c)\&\textbackslash{}input\{x\}\% &"
    assert latex in text["summary.tex"]
    page = text["report.html"]
    assert escaped in page
    assert "<img src>" not in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^#"][^"]*)', page)} == {"data:"}
    assert page.count('alt="Difference map') == 8


def test_the_verdict_names_the_methods_that_are_not_clearly_behind():
    base, gaps = np.arange(8) * 100.0, np.arange(1, 9) / 10
    results = results_of("qg", a=base, b=base - gaps, c=base - gaps * np.tile([-1, 1], 4))
    words = verdict(summarise(results)[0])
    assert words == "a leads. The lead is significant over b, but not over c."
    assert verdict(summarise(results_of("qg", a=base, b=base))[0]) == "All methods tie."
