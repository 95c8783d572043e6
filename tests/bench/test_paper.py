import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fuselab
from fuselab._bench.report.figure import _COLOUR

pytestmark = pytest.mark.usefixtures("one_process")

EXAMPLE = Path(__file__).parents[2] / "examples" / "train_and_bench.py"
MARKUP = r"[50%] A&B_#1 \input{x} $^~<b>"
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdfLaTeX is not installed")


def compiled(body, packages=""):
    """It must fit a page with two columns."""
    preamble = rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}"
    Path("paper.tex").write_text(rf"{preamble}\begin{{document}}Text. {body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    assert "too large" not in done.stdout


def flat(level):
    return lambda a, b: np.full_like(a, level)


def test_the_mean_rank_follows_each_metrics_direction_and_shares_ties(pairs, stored):
    pairs(1)
    table = fuselab.bench(
        "data",
        "out",
        own_methods={"a": flat(10), "b": flat(20), "<c>": flat(30)},
        metrics=[],
        own_metrics={"up": lambda f, *_: f.max(), "down": lambda f, *_: f.max() > 25},
        lower_is_better="down",
    )
    assert table.mean_ranks == {"a": (3 + 1.5) / 2, "b": (2 + 1.5) / 2, "<c>": (1 + 3) / 2}
    assert [row["mean_rank"] for row in stored()["summary"]] == [2.25, 1.75, 2]
    assert "<b>1.75</b>" in table._repr_html_()
    assert "&lt;c&gt;" in table._repr_html_()


def test_datasets_stand_side_by_side(cli, pairs):
    pairs(3)
    shutil.copytree("data", "few", ignore=shutil.ignore_patterns("s[12]*"))
    for name in ("data", "few"):
        shutil.copytree("good", f"theirs/{name}")
    options = ["--metrics=qg,sd", "--methods=ave", "--fused=X=theirs", "--booktabs", "--label=t:1"]
    assert cli("bench", "data", "--also=few", "-o", "out", *options, "--figure=s2").code == 0
    text = Path("out/summary.tex").read_text()
    assert r"\multicolumn{2}{c}{data} & \multicolumn{2}{c}{few}" in text
    assert r"$Q_\mathrm{G}$ $\uparrow$" in text

    def row(folder):
        lines = Path(folder, "summary.tex").read_text().splitlines()
        return next(line for line in lines if line.startswith("ave &")).split(" & ")[1:-1]

    assert row("out") == row("out/data") + row("out/few")
    assert [str(path.parent.name) for path in Path("out").rglob("figure.pdf")] == ["data"]


@pytest.mark.slow
@needs_latex
@pytest.mark.parametrize(
    ("metrics", "datasets", "packages"),
    [("qg", 1, ""), ("qabf,qcv,cc", 2, "booktabs,graphicx"), (None, 1, "booktabs,graphicx")],
)
@pytest.mark.filterwarnings("ignore::fuselab.FuselabWarning")
def test_the_table_compiles_with_markup_in_every_name(pairs, metrics, datasets, packages):
    pairs(1)
    fuselab.bench(
        {f"{index}{MARKUP}": "data" for index in range(datasets)},
        "out",
        own_methods={MARKUP if packages else "*&_": np.maximum, "(b)": np.minimum},
        metrics=metrics,
        own_metrics={"m_1%": lambda *_: -1} if packages else {},
        booktabs=bool(packages),
        caption=MARKUP,
        label="tab:a_b",
    )
    assert Path("out/summary.tex").read_text().count(r"\begin{tabular}") == 1
    compiled(r"\input{out/summary}", packages)
    assert r"\newlabel{tab:a_b}{{1}" in Path("paper.aux").read_text()


def test_the_figure_enlarges_the_box_in_the_far_corner(cli):
    scene = np.zeros((60, 80, 3), np.uint8)
    scene[10:20, 10:20] = 0, 255, 0
    for name in "AB":
        fuselab.write(f"data/a-{name}.png", scene)
    options = {"own_methods": {"$^$": np.maximum}, "metrics": "sd"}
    fuselab.bench("data", "out", figure="a:10,10,10,10", **options)
    assert Path("out/figure.pdf").read_bytes().startswith(b"%PDF")
    picture = fuselab.read("out/figure.png")
    assert (picture == tuple(bytes.fromhex(_COLOUR[1:]))).all(axis=2).any()
    for panel in np.array_split((picture == (0, 255, 0)).all(axis=2), 3, axis=1):
        middle = panel.shape[1] // 2
        zoom = np.sqrt(panel[:, middle:].sum() / panel[:, :middle].sum())
        assert zoom == pytest.approx(0.48 * 60 / 10, rel=0.1)
    with pytest.warns(fuselab.FuselabWarning, match="figure.pdf: is not from this run"):
        fuselab.bench("data", "out", **options)


def test_the_example_trains_and_fills_a_page(cli, data, monkeypatch):
    assert len(EXAMPLE.read_text().splitlines()) <= 30
    for index, file in enumerate(sorted((data / "msrs/ir").iterdir())[::30]):
        for kind in ("ir", "vi"):
            folder = Path("train" if index % 4 else "test", kind)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(data / "msrs" / kind / file.name, folder)
    monkeypatch.setattr(sys, "argv", ["example", "train", "test", "out"])
    runpy.run_path(str(EXAMPLE))
    rows = [line.split(" | ") for line in Path("out/summary.md").read_text().splitlines()[4:]]
    edges = {row[0].strip("| "): float(row[5].strip("*")) for row in rows}
    assert list(edges) == ["ave", "gf", "lap", r"Ours \#1"]
    assert edges[r"Ours \#1"] > edges["ave"]
    assert fuselab.read("out/figure.png").std() > 0
    if shutil.which("pdflatex"):
        figure = r"\begin{figure*}\includegraphics[width=\linewidth]{out/figure.pdf}\end{figure*}"
        compiled(r"\input{out/summary}" + figure, "booktabs,graphicx")
