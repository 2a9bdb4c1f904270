"""The commands in a real repository."""

import shutil

import pytest

REPORT = "reports/reportgen"


@pytest.fixture
def committed(project, git):
    project(90, formats="md,predictions")
    git("add", ".")
    git("commit", "--quiet", "-m", "Report")


@pytest.mark.usefixtures("committed")
class TestWithACommittedReport:
    def test_a_rebuild_leaves_the_work_tree_clean(self, project, git):
        project(90, formats="md,predictions")
        assert git("status", "--porcelain", "--ignored") == ""

    def test_a_clone_is_current(self, git, command, monkeypatch):
        git("clone", "--quiet", ".", "clone")
        monkeypatch.chdir("clone")
        assert command("verify", "--rerun")[0] == 0

    def test_a_regression_fails_only_when_asked_to(self, project, command):
        project(50)
        compare = ("diff", f"HEAD:{REPORT}", REPORT)
        assert command(*compare)[0] == 0
        assert command(*compare, "--fail-on-regression")[0] == 1
        assert command(*compare, "--fail-on-regression", "--tolerance", "0.4")[0] == 0

    def test_a_path_may_count_from_the_top_or_from_here(self, command, monkeypatch, tmp_path):
        monkeypatch.chdir("reports")
        for path in (
            REPORT,
            f"{REPORT}/",
            f"{REPORT}/results.json",
            "reportgen",
            "./reportgen",
            tmp_path / REPORT,
        ):
            assert command("diff", f"HEAD:{path}", "reportgen")[1].startswith("No changes."), path

    def test_a_path_with_two_meanings_is_refused(self, project, git, command, monkeypatch):
        shutil.copytree(REPORT, f"team/{REPORT}")
        project(50)
        git("add", ".")
        monkeypatch.chdir("team")
        code, printed = command("diff", f":{REPORT}", REPORT)
        assert (code, f":./{REPORT}" in printed) == (2, True)

    def test_a_wrong_reference_names_its_cause(self, command):
        causes = {
            f"nowhere:{REPORT}": 'no revision "nowhere"',
            "HEAD:reports/other": "is not a report in HEAD",
            "HEAD:mail.csv": "HEAD:mail.csv:1:1: the file is damaged",
            "reports/other": "cannot be read",
        }
        for reference, cause in causes.items():
            code, printed = command("diff", reference, REPORT)
            assert (code, cause in printed) == (2, True), printed


def test_a_revision_outside_a_repository_is_refused(command, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    code, printed = command("diff", "HEAD:a", "HEAD:b")
    assert (code, "inside the repository" in printed) == (2, True)
