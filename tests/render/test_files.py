"""Figures as SVG files, and tables as LaTeX."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from reportgen import load_results
from reportgen import results as r
from reportgen.render.latex import latex_text
from tests.render.samples import curves, dataset, model, rendered, results, searched

ODD = "[*<b>a_b</b> & 5% $x^2$ \\input{x} #~ -- \x07é"
POINT = r.OperatingPoint(fpr=0.1, recall=0.8, precision=0.9)


def files(*names, formats=("md", "figures", "latex")):
    models = {name: model(curves=curves(), point=POINT) for name in names}
    return {name: text.decode() for name, text in rendered(results(dataset(models)), *formats).files.items()}


@pytest.fixture(scope="module")
def odd():
    return files("forest", ODD)


def test_markdown_shows_every_figure_if_there_are_files(odd):
    shown = re.findall(r"^!\[.*\]\((\S+)\)$", odd["report.md"], re.MULTILINE)
    assert shown == [name for name in odd if name.endswith(".svg")]
    assert "figures/mail-forest-curves.svg" in shown
    assert "<b>" not in odd["report.md"]
    assert "![" not in files("forest", formats=["md"])["report.md"]


def test_a_figure_has_a_title_a_legend_a_caption_and_a_ground(odd):
    svg = ElementTree.fromstring(odd["figures/mail-roc-and-precision-recall-curves.svg"])
    texts = [text.text for text in svg.iterfind(".//{*}text")]
    assert {"ROC and precision–recall curves", "forest", ODD.replace("\x07", "\\x07")} <= set(texts)
    assert "100 test rows" in " ".join(texts)
    assert svg.find("{*}rect").get("fill") == "white"
    ids = [element.get("id") for element in svg.iterfind(".//*[@id]")]
    assert sorted(ids) == sorted({use.get("href")[1:] for use in svg.iterfind(".//{*}use")})


def test_a_later_figure_repeats_how_to_read_it():
    tuned = searched([r.Trial(params={"k": k}, score=1 / k) for k in (1, 2)])
    made = rendered(results(dataset({"a": tuned, "b": tuned})), "figures").files
    assert b"marker is the choice" in made["figures/mail-b-the-search.svg"]


def test_names_that_would_clash_keep_their_files_whatever_the_ranking():
    def owners(*names):
        made = files(*names, formats=["figures"])
        return {path: ElementTree.fromstring(svg).findtext("{*}title") for path, svg in made.items()}

    first = owners("KNN", "knn")
    assert first == owners("knn", "KNN")
    assert len({path.lower() for path in first if "knn-curves" in path}) == 2


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("a_b & 5% #1 $", r"a\_b \& 5\% \#1 \$"),
        ("\\input{x}", r"\textbackslash{}input\{x\}"),
        ("[1]\n\n---", "{[}1{]} -{}-{}-"),
        ("−1 ≤ x", r"$-$1 $\leq$ x"),
    ],
)
def test_text_stays_text_in_latex(text, escaped):
    assert latex_text(text) == escaped


def test_latex_tables_hold_the_intervals(odd):
    assert r"\textbf{forest} & 0.850 & 0.800 to 0.900" in odd["tables.tex"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_compile_with_the_packages_that_they_name(odd, tmp_path):
    packages = "".join(re.findall(r"^% +(\\usepackage.*)", odd["tables.tex"], re.MULTILINE))
    source = rf"\documentclass{{article}}{packages}\begin{{document}}{odd['tables.tex']}\end{{document}}"
    (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout


def test_results_of_format_1_give_figures_and_tables():
    stored = min((Path(__file__).parents[1] / "results/released").rglob("*.json"))
    made = rendered(load_results(stored), "figures", "latex").files
    assert b"\\toprule" in made.pop("tables.tex")
    assert made
    assert all(ElementTree.fromstring(svg).findtext("{*}title") for svg in made.values())
