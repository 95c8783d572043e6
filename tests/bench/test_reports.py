import csv
import json
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

from fuselab._bench.report.latex import as_latex
from fuselab._bench.report.plots import short_names
from fuselab._bench.report.scores import as_json
from fuselab._bench.report.style import TableStyle
from fuselab._bench.report.summary import as_markdown
from fuselab._bench.report.verdicts import pair_verdict, too_few_scenes, verdict
from fuselab._bench.results import Results, Row
from fuselab._bench.scenes import Scene
from fuselab._bench.significance import contests, corrected, holm
from fuselab._bench.statistics import Summary, mean_rank, summarise
from fuselab._bench.work import Scoring
from fuselab.metrics._table import METRICS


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
        as_markdown(results, columns, TableStyle()),
        as_latex({"": Summary(results, columns)}, TableStyle()),
    )
    assert re.findall(r"\| (\*+)(\d)", markdown) == [("**", str(best)), ("*", "2")]
    assert re.findall(r"\\(\w+)\{(\d)", latex) == [("textbf", str(best)), ("underline", "2")]
    assert "mfif convention" in markdown
    assert "mfif convention" in latex


def test_tests_are_paired_and_corrected():
    base = np.arange(8) * 100.0  # so wide that an unpaired test would see nothing
    gaps = np.arange(1, 9) / 10
    results = results_of("qg", best=base, tied=base, c=base - gaps, d=base - 2 * gaps)
    (column,) = summarise(results)
    assert [cell.rank for cell in column.cells.values()] == [1, 1, 2, 3]
    # Eight differences of one sign have a chance of 2 in 2**8. Two methods are behind the best,
    # and there are six pairs.
    for entry in json.loads(as_json(results, [column]))["summary"][2:]:
        found = entry["scores"]["qg"]
        assert (found["p"], found["p_overall"]) == pytest.approx((2 * 2 / 2**8, 6 * 2 / 2**8))
        assert (found["test_favours"], found["beaten"]) == ("best", True)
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
    assert "qg (2). Left out, having no scores: broken" in as_markdown(
        results, [column], TableStyle()
    )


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


@pytest.mark.slow
@pytest.mark.parametrize(("methods", "metrics", "scenes"), [(2, 1, 20), (4, 1, 12), (2, 4, 12)])
def test_equal_methods_seldom_have_a_significant_lead(methods, metrics, scenes):
    def is_called_significant(seed):
        random = np.random.default_rng(seed)
        scores = 10 * random.normal(size=scenes) + random.normal(size=(metrics, methods, scenes))
        tested = corrected([contests(dict(zip("abcd", its, strict=False)), 0) for its in scores])
        return any(one.is_significant for found in tested for one in found.values())

    assert 10 <= sum(map(is_called_significant, range(1000))) <= 60


def test_every_metric_counts_among_the_comparisons():
    results = results_of("qg", a=np.arange(1, 7), b=np.zeros(6))
    assert "every other method is significant" in verdict(summarise(results)[0])  # 2 in 2**6
    assert "at least" not in too_few_scenes(summarise(results))
    rows = [replace(row, scores={**row.scores, "own": row.scores["qg"]}) for row in results.rows]
    columns = summarise(replace(results, rows=rows, own_metrics={"own": True}))
    assert "not significant" in verdict(columns[0])
    assert "2 comparisons need at least 7" in too_few_scenes(columns)
    assert too_few_scenes(summarise(results_of("qg", a=np.arange(10), b=np.zeros(10)))) is None


@pytest.mark.parametrize(("metric", "sign"), [("qg", 1), ("qcv", -1)])
def test_a_mean_that_the_test_contradicts_is_no_win(metric, sign):
    gaps = np.array([100, *-np.arange(1, 20) / 100])  # one great scene, and 19 poor ones
    results = results_of(metric, lucky=sign * gaps, steady=np.zeros(20))
    (column,) = summarise(results)
    assert verdict(column) == (
        "lucky has the best mean. Scene by scene, however, the test favours steady, "
        "so that is no win."
    )
    assert "the test favours steady (p < 0.001)" in pair_verdict(column, "steady", "lucky")
    found = json.loads(as_json(results, [column]))["summary"][1]["scores"][metric]
    assert (found["test_favours"], found["beaten"]) == ("steady", False)


def test_a_gap_under_the_resolution_is_no_win(monkeypatch):
    monkeypatch.setitem(METRICS, "qg", replace(METRICS["qg"], resolution=0.5))
    base, grain = np.arange(12.0), np.arange(12) / 1000
    results = results_of("qg", a=base, near=base - 0.4 - grain, far=base - 0.6 - 2 * grain)
    (column,) = summarise(results)
    assert "significant over far. The gap to near is under 0.5" in verdict(column)
    assert "no win" in pair_verdict(column, "near", "far")
    markdown = as_markdown(results, [column], TableStyle())
    assert re.findall(r"\| (\*+)\d", markdown) == ["**", "**", "*"]
    assert [cell.mean for cell in mean_rank([column, column]).cells.values()] == [1.5, 1.5, 3]
    assert "qg resolves no difference under 0.5" in markdown


def test_tables_turn_and_take_a_number_of_decimals():
    results = results_of("qg", a=[1.26], b=[3.74])
    for decimals, cells in {0: ("1", "4"), 1: ("1.3", "3.7")}.items():
        columns, style = summarise(results, decimals), TableStyle(methods_as="columns")
        markdown = as_markdown(results, columns, style)
        assert (
            f"| Metric | a | b |\n| :-- | --: | --: |\n| qg ↑ | *{cells[0]}* | **{cells[1]}** |"
            in markdown
        )
        latex = as_latex({"": Summary(results, columns)}, style)
        assert r"Metric & a & b \\" in latex
        assert rf"\underline{{{cells[0]}}} & \textbf{{{cells[1]}}}" in latex


def test_long_names_stay_apart_on_an_axis():
    names = [f"the-long-street-{place}-seen-from-afar" for place in ("north", "south")]
    assert short_names(names) == ["…eet-north-s…", "…eet-south-s…"]
    names += ["x"]
    assert len(set(short_names(names))) == 3
