"""Opens the results in a folder, in a file, or at REVISION:PATH in git."""

import os
import posixpath
import subprocess
from pathlib import Path, PurePath

from reportgen.errors import InputError, Place, Problem
from reportgen.results import FILE_NAME, Results, from_json, load_results


def open_results(reference: str) -> Results:
    revision, colon, path = reference.partition(":")
    if not colon or PurePath(reference).is_absolute() or os.path.lexists(reference):
        return load_results(reference)
    if revision.startswith("-"):
        raise _refusal(reference, f'"{revision}" is not a revision', "write it like HEAD~1:reports/churn")
    if PurePath(path).is_absolute():
        path = f"./{Path(os.path.relpath(path)).as_posix()}"
    # Git counts a path from the top of the repository, while every other argument counts from here.
    from_here = _stored(reference, revision, f"./{posixpath.normpath(path)}")
    is_local = path.partition("/")[0] in (".", "..")
    from_top = None if is_local else _stored(reference, revision, path)
    if from_here and from_top and from_here != from_top:
        message = "this path holds one report from the top of the repository and another from this folder"
        raise _refusal(reference, message, f"write {revision}:./{path}, or run the command from the top")
    content = from_top if from_here is None else from_here
    if content is None:
        raise _not_found(reference, revision, path)
    return from_json(content, reference)


def _stored(reference: str, revision: str, path: str) -> bytes | None:
    for file in (posixpath.join(path, FILE_NAME), path):
        answer = _git(reference, "cat-file", "blob", f"{revision}:{file}")
        if answer.returncode == 0:
            return answer.stdout
    return None


def _not_found(reference: str, revision: str, path: str) -> InputError:
    if (answer := _git(reference, "rev-parse", "--git-dir")).returncode:
        cause = answer.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        return _refusal(
            reference, f"there is no such file, and git says: {cause}", "run this inside the repository"
        )
    if revision and _git(reference, "rev-parse", "--verify", "--quiet", revision).returncode:
        hint = "check its name; in CI, fetch it first, as a shallow clone lacks other revisions"
        return _refusal(reference, f'git knows no revision "{revision}"', hint)
    message = f'"{path}" is not a report in {revision or "the index"}'
    return _refusal(reference, message, f"name a committed {FILE_NAME}, or its folder")


def _git(reference: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", *arguments], capture_output=True, stdin=subprocess.DEVNULL, check=False)
    except (OSError, ValueError) as error:
        message = f"there is no such file, and git cannot be run: {error}"
        raise _refusal(reference, message, "install git, or name a report's folder") from None


def _refusal(reference: str, message: str, hint: str) -> InputError:
    return InputError(Problem(message, Place(reference), hint))
