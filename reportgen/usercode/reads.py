"""The files, folders and environment variables that the user's code has read, and whether they changed.

Code may keep what it read, so a result depends on all that its process had read by then. The report lists
only what its own results read, which is the same whatever was cached and whichever worker ran which fit.
"""

from __future__ import annotations

import glob
import hashlib
import os
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from reportgen.spec.files import link_target, matches_digest, sha256_of
from reportgen.spec.paths import holds_only_reports, path_from
from reportgen.usercode.installed import OUR_LIBRARIES, is_installed
from reportgen.usercode.watching import EVERY_VARIABLE, Caller

Kind = Literal["file", "pattern", "link", "variable", "place"]
"""The place is the spec's folder and the working one, on which the meaning of a path in the code depends."""
Name = tuple[Kind, str]

_DEVICES = ("/proc", "/sys", "/dev")
_SYSTEM_FOLDERS = (
    *("/etc", "/usr/bin", "/usr/share", "/usr/lib", "/System", "/Library"),
    *(f"{sys.prefix}/{each}" for each in ("bin", "share", "lib")),
)
# What these libraries read from the environment sets their threads and their messages.
_NEUTRAL_LIBRARIES = (OUR_LIBRARIES | {"joblib"} | sys.stdlib_module_names) - {"__main__"}
_ENVIRON_MODULES = frozenset({"os", "collections.abc", "_collections_abc"})
_UNKNOWN = "unknown"
"""In place of a digest. Nothing matches it, so a result that has it never comes from the cache."""


class Read(NamedTuple):
    kind: Kind
    name: str
    digest: str
    role: Literal["own", "earlier", "unlisted"]
    """For the report: read by this fit, read earlier in its process, or left out."""


class Reads:
    """Of one build, in one process."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._place = folder, _digest(repr((folder, Path.cwd())))
        self.copy_root: Path | None = None
        """On a cluster, the folder that stands for the root of the machine that has the spec."""
        self.named: Container[str] = ()
        """The files that the spec names, which are in the keys of the models that name them."""
        self._digests: dict[Name, str] = {}
        """Each is taken once, so a change during the build makes the report stale."""
        self._seen: set[Name] = set()
        self._listed: set[Name] = set()
        self._own: set[Name] = set()
        self._has_listed_variables = False
        """A copy of the environment then asks for every name in turn, which says nothing about the code."""
        self._at_load: frozenset[Name] = frozenset()
        self._adopted: dict[Name, str] = {}
        self._written: set[Path] = set()
        self._read_back: set[Path] = set()
        self._handed_on: dict[Path, int | None] = {}
        """When each had last been modified."""
        self._names: dict[Path, str] = {}
        self.metric_files: dict[str, set[str]] = {}
        """The modules and files that each of the user's metrics depends on."""
        self._metric: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"named": set(), "_adopted": {}}

    def loaded(self) -> None:
        """Every model and metric has been imported and made."""
        self._at_load = frozenset(self._seen)

    @contextmanager
    def for_metric(self, name: str) -> Iterator[set[str]]:
        """The files that are opened meanwhile are this metric's."""
        self._metric, self._has_listed_variables = name, False
        try:
            yield self.metric_files.setdefault(name, set())
        finally:
            self._metric = None

    def begin(self) -> None:
        """A fit, or the scoring of a saved model."""
        self._own, self._has_listed_variables = set(), False

    def so_far(self) -> tuple[Read, ...]:
        """What the result of the work since `begin` may depend on."""
        self._notice_writes()
        reads = [
            Read(*name, self._digests[name], "own" if name in self._own else "earlier")
            if name in self._listed
            else Read(*name, self._digests[name], "unlisted")
            for name in sorted(self._seen)
        ]
        # A later build may find such a file there already, and with other content.
        kept = (self._name_of(file) for file in self._read_back if file.exists())
        return (*reads, *(Read("file", name, _UNKNOWN, "unlisted") for name in kept))

    def are_current(self, reads: tuple[Read, ...]) -> bool:
        """Whether a stored result may be used. What it may have got from another, this build must list."""
        return self._at_load <= {(read.kind, read.name) for read in reads} and all(
            digest != _UNKNOWN
            and digest == self._digest_of((kind, name))
            and (role != "earlier" or (kind, name) in self._listed or (kind, name) in self._adopted)
            for kind, name, digest, role in reads
        )

    def adopt(self, reads: tuple[Read, ...]) -> None:
        """Those of a result that the report uses, from a worker or from the cache."""
        for kind, name, digest, role in reads:
            if role == "own":
                self._adopted.setdefault((kind, name), digest)

    def listed(self, kind: Kind) -> dict[str, str]:
        """For the report, each one's digest by its name."""
        self._notice_writes()
        found = self._adopted | {name: self._digests[name] for name in self._listed}
        return {name: digest for (each, name), digest in sorted(found.items()) if each == kind}

    def opened(self, file: Path, caller: Caller) -> None:
        if self._is_written(file):
            self._read_back.add(file)
        elif not file.exists():
            self.looked_for(file, "", caller)
        elif file.is_file() and not any(map(file.is_relative_to, _DEVICES)):
            name = self._name_of(file)
            if self._metric is not None:
                self.metric_files[self._metric].add(name)
            if caller.is_users or name not in self.named:
                self._note(("file", name), self._suits_report(file, name))

    def handed_on(self, file: Path, caller: Caller) -> None:
        if not self._is_written(file):
            self._handed_on.setdefault(file, _modified(file))
            self.opened(file, caller)

    def _notice_writes(self) -> None:
        for file in [file for file, before in self._handed_on.items() if _modified(file) != before]:
            del self._handed_on[file]
            self.wrote(file)

    def looked_for(self, start: Path, pattern: str, caller: Caller) -> None:
        if self._is_written(start) or is_installed(start) or any(map(start.is_relative_to, _DEVICES)):
            return
        name = self._name_of(start)
        # Code often tests for a folder only to make it, and a walk through the project passes the reports.
        is_incidental = holds_only_reports(start) if pattern else start.is_dir()
        is_listed = caller.is_users and not is_incidental and self._suits_report(start, name)
        self._note(("pattern", Path(glob.escape(name), pattern).as_posix()), is_listed)

    def followed(self, link: Path, caller: Caller) -> None:
        """The code then opens a file by its real name, which stays as it was when the link moves."""
        leads_to_project = self._folder.resolve().is_relative_to(os.path.realpath(link))
        is_foreign = is_installed(link) or any(map(link.is_relative_to, _DEVICES))
        if not (leads_to_project or is_foreign or self._is_written(link)):
            name = self._name_of(link)
            self._note(("link", name), caller.is_users and self._suits_report(link, name))

    def wrote(self, path: Path) -> None:
        """What the code writes is its output, also if it read it first."""
        self._written.add(path)
        name = self._name_of(path)
        self._listed -= {("file", name), ("pattern", glob.escape(name)), ("link", name)}

    def read_variable(self, name: str, caller: Caller) -> None:
        is_direct = caller.is_users and set(caller.through) <= _ENVIRON_MODULES
        libraries = [
            top for each in caller.through if (top := each.partition(".")[0]) not in sys.stdlib_module_names
        ]
        is_neutral = libraries[0] in _NEUTRAL_LIBRARIES if libraries else not caller.is_users
        # Workers get thread settings of their own.
        if not is_neutral and (is_direct or not name.endswith("_THREADS")):
            self._has_listed_variables |= name == EVERY_VARIABLE
            self._note(("variable", name), is_direct and not self._has_listed_variables)

    def _note(self, name: Name, is_listed: bool) -> None:
        self._digest_of(name)
        self._seen.add(name)
        if is_listed:
            self._listed.add(name)
            self._own.add(name)
        if name[0] in ("file", "pattern", "link"):
            self._note(("place", ""), is_listed=False)

    def _digest_of(self, name: Name) -> str:
        if name not in self._digests:
            try:
                self._digests[name] = self._fresh_digest(*name)
            except OSError:
                self._digests[name] = _UNKNOWN
        return self._digests[name]

    def _fresh_digest(self, kind: Kind, name: str) -> str:
        if kind == "file":
            return sha256_of(self._folder / name)
        if kind == "pattern":
            return matches_digest(self._folder, name)
        if kind == "link":
            return link_target(self._folder, name)
        if kind == "variable":
            return _digest(repr(sorted(os.environ) if name == EVERY_VARIABLE else (name, os.getenv(name))))
        return self._place

    def _is_written(self, path: Path) -> bool:
        return bool(self._written) and not self._written.isdisjoint((path, *path.parents))

    def _suits_report(self, path: Path, name: str) -> bool:
        """Not what differs from one checkout or machine to the next, nor what usually holds secrets."""
        parts = Path(name).parts
        if ".git" in parts or path.name.startswith(".env") or path.suffix == ".env":
            return False
        is_hidden = any(part.startswith(".") and part != ".." for part in parts)
        return ".." not in parts or not (is_hidden or any(map(path.is_relative_to, _SYSTEM_FOLDERS)))

    def _name_of(self, path: Path) -> str:
        """Its shortest way from the spec's folder, whichever links the code went through."""
        if (parent := path.parent) not in self._names:
            real, ways = os.path.realpath(parent), []
            for start in reversed((parent, *parent.parents)):
                way = Path(os.path.normpath(Path(os.path.realpath(start), parent.relative_to(start))))
                if os.path.realpath(way) == real:
                    if self.copy_root and way.is_relative_to(self.copy_root):
                        way = Path(self._folder.anchor, way.relative_to(self.copy_root))
                    ways.append(path_from(self._folder, way))
            self._names[parent] = min(ways, key=lambda way: Path(way).parts.count(".."))
        return path_from(self._folder, self._folder / self._names[parent] / path.name)


def _modified(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
