"""The commands in a real repository."""

import hashlib
import json
import shutil
from pathlib import Path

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

    def test_pairing_reads_the_predictions_of_a_revision(self, project, command):
        project(84, formats="predictions")
        compare = ("diff", f"HEAD:{REPORT}", REPORT, "--fail-on-regression")
        assert (command(*compare)[0], command(*compare, "--paired")[0]) == (0, 1)

    def test_a_shallow_clone_is_named_as_the_cause(self, project, git, command, monkeypatch, tmp_path):
        first = git("rev-parse", "HEAD").strip()
        project(80)
        git("commit", "--quiet", "-am", "Second")
        git("clone", "--quiet", "--depth", "1", tmp_path.as_uri(), "clone")
        monkeypatch.chdir("clone")
        for revision in (first, "HEAD~1"):
            code, printed = command("diff", f"{revision}:{REPORT}", REPORT)
            assert (code, "this clone is shallow" in printed) == (2, True), printed
        printed = command("history")[1]
        assert ("at least 1 committed version" in printed, "--unshallow" in printed) == (True, True)

    @pytest.mark.parametrize("storage", [None, "large", "{top}/elsewhere"])
    def test_a_file_in_lfs_is_read_once_it_is_fetched(self, git, command, tmp_path, storage):
        if storage:
            storage = storage.format(top=tmp_path)
            git("config", "lfs.storage", storage)
        file = Path(REPORT, "predictions.csv")
        content = file.read_bytes()
        oid = hashlib.sha256(content).hexdigest()
        file.write_text(
            f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
        )
        git("commit", "--quiet", "-am", "Pointer")
        file.write_bytes(content)
        compare = ("diff", f"HEAD:{REPORT}", REPORT, "--paired")
        code, printed = command(*compare)
        assert (code, "Git LFS pointer" in printed) == (2, True)
        stored = Path(".git", storage or "lfs", "objects", oid[:2], oid[2:4], oid)
        stored.parent.mkdir(parents=True)
        stored.write_bytes(content)
        assert command(*compare)[0] == 0

    def test_history_counts_the_versions_on_the_same_rows_through_every_event(self, project, git, command):
        def commit(subject):
            git("add", "--all")
            git("commit", "--quiet", "-m", subject)

        file = Path(REPORT, "results.json")
        first = file.read_bytes()
        project(80)
        commit("Second | <b>")
        Path("notes.txt").touch()
        commit("Unrelated")
        file.write_text("<<<<<<<")
        commit("Bad merge")
        file.unlink()
        commit("Gone")
        file.write_bytes(first)
        commit("Back")
        project(80, project.spec + "split: {test: 0.5}")
        commit("Other rows")
        project(70)
        Path(REPORT).rename("reports/[new]")
        commit("Rename and rebuild")
        shutil.copy(
            Path(__file__).parents[1] / "results/released/format-1-binary.json", "reports/[new]/results.json"
        )
        commit("Released")
        found = json.loads(command("history", "--format", "json")[1])
        assert [(each["status"], *(d["looks"] for d in each["datasets"].values())) for each in found] == [
            ("added", 1),
            ("changed", 2),
            ("unreadable",),
            ("deleted",),
            ("restored", 2),
            ("changed", 1),
            ("moved", 3),
            ("changed", 1),
        ]
        assert [each["datasets"]["mail"]["value"] for each in found[:2]] == [0.9, 0.8]
        assert r"Second \| &lt;b&gt;" in command("history", "--format", "md")[1]
        git("reset", "--quiet", "--hard", "HEAD~2")
        assert "mail: 2 more used another test set, which may share rows" in command("history")[1]

    def test_history_lists_a_merged_branch_once_and_no_copy(self, project, git, command):
        git("checkout", "--quiet", "-b", "trial")
        project(80)
        git("commit", "--quiet", "-am", "Trial")
        git("checkout", "--quiet", "-")
        git("merge", "--quiet", "--no-ff", "trial", "-m", "Merge")
        shutil.copytree(REPORT, "reports/copy")
        git("add", ".")
        git("commit", "--quiet", "-m", "Copy")
        for folder, subjects in ((REPORT, ["Report", "Trial"]), ("reports/copy", ["Copy"])):
            assert [
                each["subject"] for each in json.loads(command("history", folder, "--format", "json")[1])
            ] == subjects
        code, printed = command("history", "reports/other")
        assert (code, "no commit has reports/other/results.json" in printed) == (2, True)

    def test_a_hook_in_a_linked_worktree_finds_the_history(self, git, command, monkeypatch, tmp_path):
        git("worktree", "add", "--quiet", "linked")
        monkeypatch.chdir("linked")
        monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git/worktrees/linked"))
        assert "1 committed version looked" in command("history")[1]
        monkeypatch.chdir("reports")
        assert command("diff", "HEAD:./reportgen", "reportgen")[1].startswith("No changes.")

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


def test_looks_follow_the_ids_through_any_order_and_back_to_a_report_without_them(git, command, tmp_path):
    def commit(rows, key="id", prefix="k"):
        lines = [f"{prefix}{row},{row % 2},{row % 3 % 2}" for row in rows]
        (tmp_path / "d.csv").write_text("\n".join(["key,y,guess", *lines]))
        dataset = {"path": "d.csv", "target": "y", key: "key"}
        spec = {"datasets": {"d": dataset}, "models": {"m": {"predictions": {"label": "guess"}}}}
        (tmp_path / "reportgen.yaml").write_text(json.dumps(spec))
        assert command("build", "--format", "json", "--jobs", "1")[0] == 0
        git("add", ".")
        git("commit", "--quiet", "-m", "Version")

    commit(range(40), key="drop")
    commit(range(40))
    commit(range(39, -1, -1))
    commit(range(39, -1, -1), prefix="next year's ")
    commit([*range(0, 40, 2), *range(1, 40, 2)])
    found = json.loads(command("history", "--format", "json")[1])
    assert [each["datasets"]["d"]["looks"] for each in found] == [1, 2, 3, 1, 4]
    assert "d: 1 more used another test set" in command("history")[1]


def test_a_revision_outside_a_repository_is_refused(command, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    code, printed = command("diff", "HEAD:a", "HEAD:b")
    assert (code, "inside the repository" in printed) == (2, True)
