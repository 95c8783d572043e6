import itertools
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import fuselab
from fuselab._bench import own, timing
from fuselab._bench.report.figure import _COLOUR
from scenes import texture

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


@pytest.mark.filterwarnings("ignore:the method .* its result is all")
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


def test_the_footnote_names_metrics_as_the_headings_do_and_other_names_stay_text(cli, pairs):
    pairs(1)
    for file in list(Path().glob("*/s0*.png")):
        file.rename(file.with_name(file.name.replace("s0", "50%_a")))
    options = "--fused=X=poor", "--metrics=sf,qabf", "--convention=cddfuse,qabf=vifb"
    assert cli("bench", "data", "-o", "out", *options).code == 0
    assert (
        r"Conventions: cddfuse for SF; vifb for $Q^{AB/F}$. "
        r"$^\dagger$ On scene 50\%\_a, no method beats noise in SF"
    ) in Path("out/summary.tex").read_text()


def test_only_a_table_with_intervals_calls_them_too_narrow(cli, pairs):
    pairs(2)
    cli("bench", "data", "-o", "out", "--fused=X=poor", "--metrics=sd")
    assert "intervals are too narrow" in Path("out/report.html").read_text("utf-8")
    assert "interval" not in Path("out/summary.md").read_text("utf-8")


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


@pytest.mark.filterwarnings("ignore:the scene a. its sources")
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


@pytest.mark.parametrize(("inset", "place"), [("auto", (1, 0)), ("top-right", (0, 1))])
def test_the_inset_hides_least_or_goes_where_it_is_told(cli, inset, place):
    for seed, name in enumerate("AB"):
        scene = np.dstack([texture((80, 80), seed)] * 3)
        scene[40:, :40] = 128  # the one plain corner, which is not the farthest from the box
        scene[10:20, 10:20] = 0, 255, 0
        fuselab.write(f"data/a-{name}.png", scene)
    options = {"own_methods": {"m": np.maximum}, "metrics": "sd", "inset": inset}
    fuselab.bench("data", "out", figure="a:10,10,10,10", **options)
    green = (fuselab.read("out/figure.png") == (0, 255, 0)).all(axis=2)
    side = green.shape[1] // 3
    assert tuple(np.median(np.argwhere(green[:side, :side]), axis=0) > side / 2) == place


def test_each_metric_follows_its_own_convention(cli, pairs, stored):
    pairs(1)
    command = ["bench", "data", "-o", "out", "--fused=good", "--caption=Mine"]
    assert cli(*command, "--metrics=mi,qg,sf", "--convention=cddfuse,Qabf=paper").code == 0
    wanted, sources = (
        {"mi": "cddfuse", "qg": "paper", "sf": "cddfuse"},
        sorted(Path("data").iterdir()),
    )
    for metric, name in wanted.items():
        expected = fuselab.score("good/s0.png", sources, metrics=metric, convention=name)
        assert stored()["results"][0]["scores"][metric] == expected[metric]
        assert stored()["metrics"][metric]["convention"] == name
    assert (
        r"cddfuse for MI and SF; paper for $Q_\mathrm{G}$." in Path("out/summary.tex").read_text()
    )
    for table in ("summary.md", "report.html"):
        assert "cddfuse for mi and sf; paper for qg." in Path("out", table).read_text("utf-8")
    assert cli(*command, "--metrics=sf", "--convention=vifb").code == 0
    assert "Convention: vifb." in Path("out/summary.tex").read_text()
    cli(*command, "--metrics=sf", "--convention=mi=vifb").refused("mi", "not scored")
    cli(*command, "--metrics=sf", "--convention=sf=mfif").refused("mfif convention has no sf")


def test_a_methods_time_leaves_out_its_first_call_and_the_files(pairs, stored, monkeypatch):
    pairs(3)
    clock = SimpleNamespace(now=0)
    clock.perf_counter = lambda: clock.now
    costs = itertools.chain([500], itertools.repeat(2))

    def costing(seconds, function):
        def call(*arguments):
            clock.now += seconds()
            return function(*arguments)

        return call

    for module in (own, timing):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(own, "read_image", costing(lambda: 10, own.read_image))
    monkeypatch.setattr(own, "write_image", costing(lambda: 100, own.write_image))
    ours = {"ours": costing(costs.__next__, np.maximum)}
    table = fuselab.bench("data", "out", own_methods=ours, metrics="sd", time_column=True)
    assert table.seconds == {"ours": 2}
    assert [(one["method_seconds"], one["seconds"]) for one in stored()["summary"]] == [(2, 122)]
    assert r"& 2.0000 \\" in Path("out/summary.tex").read_text()


NETWORK = """
import torch
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = torch.nn.Conv2d(2, 1, 1, bias=False)
        torch.nn.init.constant_(self.mix.weight, 0.5)
    def forward(self, ir, visible):
        return self.mix(torch.cat([ir, visible], 1))
net = Net()
"""


@pytest.mark.slow
def test_a_one_channel_network_goes_from_colour_to_a_page(cli, stored, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("one_channel.py").write_text(NETWORK)
    ir, visible = (64 + texture((48, 64), seed) // 2 for seed in (0, 1))
    fuselab.write("data/IR1.png", ir)
    fuselab.write("data/VIS1.png", np.dstack([visible + 30, visible, visible - 20]))
    command = "bench data -o out --methods=ave,Ours=one_channel:net --metrics=en,qabf --figure=1"
    failed = cli(*command.split())
    assert (failed.code, "use --luminance" in failed.err) == (1, True)
    options = "--luminance --booktabs --decimals=2 --time-column --convention=qabf=vifb"
    assert cli(*command.split(), *options.split()).code == 0
    # The tint adds 0.299 * 30 - 0.114 * 20 to the luminance, and stays in the result.
    luma = (ir + (visible + 6.69)) / 2
    expected = luma[..., None] - 6.69 + (30, 0, -20)
    np.testing.assert_allclose(fuselab.read("out/fused/Ours/1.tif"), expected, atol=1.5)
    assert all(entry["method_seconds"] > 0 for entry in stored()["summary"])
    if not shutil.which("pdflatex"):
        pytest.skip("pdfLaTeX is not installed")
    figure = r"\begin{figure*}\includegraphics[width=\linewidth]{out/figure.pdf}\end{figure*}"
    compiled(r"\input{out/summary}" + figure, "booktabs,graphicx")


def test_the_example_trains_and_fills_a_page(cli, data, monkeypatch):
    assert len(EXAMPLE.read_text().splitlines()) <= 30
    for index, file in enumerate(sorted((data / "msrs/ir").iterdir())[::30]):
        for kind in ("ir", "vi"):
            folder = Path("train" if index % 4 else "test", kind)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(data / "msrs" / kind / file.name, folder)
    monkeypatch.setattr(sys, "argv", ["example", "train", "test", "out"])
    runpy.run_path(str(EXAMPLE))
    table = Path("out/summary.md").read_text("utf-8").split("\n\n")[1]
    rows = [line.split(" | ") for line in table.splitlines()[2:]]
    edges = {row[0].strip("| "): float(row[5].strip("*")) for row in rows}
    assert list(edges) == ["ave", "gf", "lap", r"Ours \#1"]
    assert edges[r"Ours \#1"] > edges["ave"]
    assert fuselab.read("out/figure.png").std() > 0
    if shutil.which("pdflatex"):
        figure = r"\begin{figure*}\includegraphics[width=\linewidth]{out/figure.pdf}\end{figure*}"
        compiled(r"\input{out/summary}" + figure, "booktabs,graphicx")
