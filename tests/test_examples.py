"""The bundled examples, and the specs that the manual shows, build as they stand."""

import re
from pathlib import Path

import pytest

import reportgen
from reportgen.bundled import examples

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHOWN = {
    f"{page.stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"^```yaml\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))
    if re.search(r"^datasets:", block, re.M) and re.search(r"^models:", block, re.M)
}


@pytest.mark.parametrize("name", examples())
def test_an_example_builds_where_init_copies_it(name, command, tmp_path):
    assert command("init", "--example", name)[0] == 0
    code, said = command("build", f"{name}.yaml", "--format", "md", "--jobs", "1")
    assert code == 0, said
    results = reportgen.load_results(tmp_path / "reports" / name)
    codes = {finding.code for dataset in results.datasets.values() for finding in dataset.findings}
    assert ("target_leak" in codes) is (name == "leak")


@pytest.mark.parametrize("name", SHOWN)
def test_a_spec_in_the_manual_builds(name, command, tmp_path):
    command("init", "--example", "penguins")
    (tmp_path / "reportgen.yaml").write_text(SHOWN[name], "utf-8")
    code, said = command("build", "--format", "json", "--jobs", "1")
    assert code == 0, said


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_manual_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_committed_example_report_belongs_to_the_quickstart_spec(command):
    code, said = command("verify", ROOT / "specs/quickstart.yaml", "-o", ROOT / "docs/example")
    assert code == 0, said
