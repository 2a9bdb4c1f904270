"""`diff -o` replaces only what it wrote."""

from pathlib import Path

import pytest


@pytest.fixture
def write(project, command):
    folder = project()
    return lambda *options: command("diff", folder, folder, *options)


@pytest.mark.parametrize("name", ["changes.txt", "changes.md", "changes.json", "changes.html"])
def test_a_diff_is_replaced_until_it_is_edited(write, name):
    file = Path(name)
    assert write("-o", name)[0] == 0
    ours = file.read_bytes()
    for unedited in (ours, ours.replace(b"\n", b"\r\n"), b""):
        file.write_bytes(unedited)
        assert (write("-o", name)[0], file.read_bytes()) == (0, ours)
    for edited in (b"My notes\n" + ours, ours + b"Approved", ours.replace(b"No ", b"Few ", 1), ours * 2):
        file.write_bytes(edited)
        code, printed = write("-o", name)
        assert (code, "--force" in printed, file.read_bytes()) == (2, True, edited)
    assert (write("-o", name, "--force")[0], file.read_bytes()) == (0, ours)


def test_a_folder_is_never_replaced(write):
    assert write("-o", "reports", "--force")[0] == 2
