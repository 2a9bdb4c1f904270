import subprocess

import pytest

SPEC = """\
datasets:
  mail: {path: mail.csv, target: y}
models:
  filter: {predictions: {label: guess}}
metrics: [accuracy, recall]
"""


@pytest.fixture
def project(tmp_path, command):
    """Write a spec and 100 rows, of which the model gets `right` right, and build reports/reportgen."""

    def build(right=80, spec=SPEC, formats="json"):
        rows = [f"{row % 2},{row % 2 if row < right else 1 - row % 2}" for row in range(100)]
        (tmp_path / "mail.csv").write_text("\n".join(["y,guess", *rows, ""]))
        (tmp_path / "reportgen.yaml").write_text(spec)
        code, printed = command("build", "--format", formats, "--jobs", "1")
        assert code in (0, 1), printed
        return tmp_path / "reports" / "reportgen"

    build.spec = SPEC
    return build


@pytest.fixture
def git(tmp_path, monkeypatch):
    for variable in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):  # set when a hook runs the tests
        monkeypatch.delenv(variable, raising=False)

    def run(*arguments):
        settings = ["user.name=Test", "user.email=test@example.org", "commit.gpgsign=false"]
        options = [part for setting in settings for part in ("-c", setting)]
        return subprocess.check_output(["git", *options, *arguments], cwd=tmp_path, text=True)

    run("init", "--quiet")
    return run
