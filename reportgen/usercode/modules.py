"""Imports the user's own modules, knows the hash of each, and leaves no trace of them.

Each is compiled from the very bytes that are hashed, never from `__pycache__`, and is in `sys.modules` only
while it is in use. So neither an edit nor another spec's module of the same name can go unseen.
"""

from __future__ import annotations

import ast
import hashlib
import importlib
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from reportgen.spec.paths import path_from
from reportgen.usercode.installed import OUR_LIBRARIES, is_installed
from reportgen.usercode.reads import Read, Reads
from reportgen.usercode.watching import watching


class UserCode:
    """The user's source files, by their path from `folder`. While active, it is their import finder."""

    def __init__(self, folder: Path, base_folders: Iterable[str] = ()) -> None:
        self.folder = folder.resolve()
        self._spec_folders = list(dict.fromkeys([".", *base_folders]))
        """Those of the spec and of the files that it extends, nearest first."""
        self.sources: dict[str, bytes] = {}
        self.reads = Reads(self.folder)
        self.libraries: set[str] = set()
        """Every module that the user's own files import."""
        self._names: set[str] = set()
        """The modules that are known before any fit: from import statements, or from importing."""
        self._roots: dict[str, str] = {}
        """For each top-level module, the path of the folder that holds it."""
        self._unforeseen: set[str] = set()
        """The paths of those that no import statement led to."""
        self._loaded: dict[str, ModuleType] = {}
        self._late: dict[str | None, dict[str, ModuleType]] = defaultdict(dict)
        """Modules that only turned up during fits, kept apart for each estimator that imported them."""
        self._late_paths: dict[str, str] = {}
        self._fitting: str | None = None
        self._working_folder: Path | None = None

    def __getstate__(self) -> dict[str, Any]:
        carried = ("sources", "_names", "reads", "_roots", "_spec_folders")
        return vars(UserCode(self.folder)) | {name: getattr(self, name) for name in carried}

    @property
    def digests(self) -> dict[str, str]:
        return self._digests(self.sources)

    def is_users(self, dotted: str) -> bool:
        return dotted.partition(".")[0] in self._names

    def is_beside_spec(self, dotted: str) -> bool:
        return self._roots.get(dotted.partition(".")[0]) == "."

    def needed_by(self, module: str) -> tuple[dict[str, str], set[str]]:
        """The digests of the files that a loaded module may use, and the modules that those import."""
        part = UserCode(self.folder, self._spec_folders)
        part._roots = self._roots
        part._gather(module)
        return self._digests(part.sources.keys() & self.sources | self._unforeseen), part.libraries

    def imported_late(self, estimator: str) -> dict[str, str]:
        """The digests of the files that only this estimator's fits have revealed."""
        return self._digests(self._late_paths[name] for name in self._late[estimator])

    def confirm(self, digests: dict[str, str], reads: tuple[Read, ...]) -> bool:
        """Whether all that a stored result imported and read is unchanged. If so it counts as used."""
        if is_current := self.reads.are_current(reads) and self._take_if_unchanged(digests):
            self.reads.adopt(reads)
        return is_current

    def adopt(self, digests: dict[str, str], reads: tuple[Read, ...]) -> None:
        """Count what a worker imported and read as used, so that the report records it."""
        self._take_if_unchanged(digests)
        self.reads.adopt(reads)

    def _take_if_unchanged(self, digests: dict[str, str]) -> bool:
        try:
            found = {path: self.sources.get(path) or (self.folder / path).read_bytes() for path in digests}
        except OSError:
            return False
        if any(hashlib.sha256(found[path]).hexdigest() != digest for path, digest in digests.items()):
            return False
        self.sources |= found
        return True

    def copied_to(self, folder: Path) -> UserCode:
        """The same code under another folder, for a machine that does not have the spec's."""
        copy = UserCode(folder.joinpath(*self.folder.parts[1:]), self._spec_folders)
        copy.sources, copy._names, copy._roots = self.sources, self._names, self._roots
        copy.reads, copy.reads.copy_root = self.reads, folder.resolve()
        copy.folder.mkdir(parents=True)
        for path, source in self.sources.items():
            (copy.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (copy.folder / path).write_bytes(source)
        return copy

    def module(self, name: str, beside: str = ".") -> ModuleType:
        """From the folder of the file that names it, or else another of the spec's, or Python's path."""
        importlib.invalidate_caches()
        self._prefer(name, beside)
        self._gather(name)
        with self.active():
            module = importlib.import_module(name)
        for imported in sorted(self.libraries):  # importing may have added a folder to sys.path
            self._gather(imported)
        return module

    @contextmanager
    def active(self, fitting: str | None = None) -> Iterator[None]:
        """For running the user's code, or that of the estimator `fitting`.

        The code keeps any working folder that it changes to, but only for itself.
        """
        if self in sys.meta_path:
            yield
            return
        hidden = self._take_from_sys_modules(self._names)
        sys.modules.update(self._loaded | self._late[fitting])
        sys.meta_path.insert(0, self)
        self._fitting, ours = fitting, Path.cwd()
        try:
            with chdir(self._working_folder or ours), watching(self.reads):
                yield
                self._working_folder = None if Path.cwd() == ours else Path.cwd()
        finally:
            sys.meta_path.remove(self)
            self._loaded = self._take_from_sys_modules(self._names)
            self._late[fitting] = self._take_from_sys_modules(self._late_paths)
            self._fitting = None
            sys.modules.update(hidden)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if (top in sys.stdlib_module_names or top in OUR_LIBRARIES) and top not in self._names:
            return None
        found = self._find(name, path)
        if found is None or not (file := self._own_file(found)):
            if found is None or name not in self._names:
                return None
            # A namespace package would otherwise look for its folder on sys.path again.
            found.submodule_search_locations = list(found.submodule_search_locations or ())
            return found
        if name not in self._names and self._fitting:
            self._late_paths[name] = path_from(self.folder, file)
        elif name not in self._names:
            known = set(self.sources)
            self._add(name, found)
            self._unforeseen |= self.sources.keys() - known
        source = self._read(file)
        if file.suffix == ".py":
            found.loader = _SourceLoader(name, str(file), source)
        return found

    def _find(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        if path is not None:
            return PathFinder.find_spec(name, path)
        roots = [self._roots[name]] if name in self._roots else self._spec_folders
        near = PathFinder.find_spec(name, [os.path.normpath(self.folder / root) for root in roots])
        if near and (near.origin or name in self._roots):
            return near
        others = (
            each for each in sys.meta_path if hasattr(each, "find_spec") and not isinstance(each, UserCode)
        )
        return next(filter(None, (finder.find_spec(name, None) for finder in others)), near)

    def _prefer(self, module: str, root: str | None) -> None:
        """Take the module from this one of the spec's folders, if it is there."""
        top = module.partition(".")[0]
        if root not in self._spec_folders or len(self._spec_folders) == 1 or top in OUR_LIBRARIES:
            return
        files = (f"{top}.py", f"{top}/__init__.py", f"{module.replace('.', '/')}.py")
        is_there = any((self.folder / root / file).is_file() for file in files)
        if is_there and (other := self._roots.setdefault(top, root)) != root:
            raise ImportError(f'the folders "{other}" and "{root}" each have a module "{top}"; rename one')

    def _own_file(self, found: ModuleSpec) -> Path | None:
        file = Path(os.path.normpath(found.origin)) if found.origin and found.has_location else None
        return file if file and not is_installed(file) and file.is_file() else None

    def _gather(self, module: str) -> None:
        """Read a module and those that it imports, also inside functions that have yet to run."""
        parts, path = module.split("."), None
        if (
            module in self._names
            or parts[0] in OUR_LIBRARIES
            or not all(part.isidentifier() for part in parts)
        ):
            return
        namespaces: dict[str, str] = {}
        for depth in range(1, len(parts) + 1):
            name = ".".join(parts[:depth])
            # By its last part alone, since a namespace package's path would look for its parent.
            found = self._find(parts[depth - 1], path)
            path = list(found.submodule_search_locations or ()) if found else []
            if found and self._own_file(found):
                self._names.update(namespaces)
                if parts[0] in namespaces:
                    self._roots.setdefault(
                        parts[0], path_from(self.folder, Path(namespaces[parts[0]]).parent)
                    )
                self._add(name, found)
            elif found and not found.origin and path:
                namespaces[name] = path[0]
            else:
                return

    def _add(self, name: str, found: ModuleSpec) -> None:
        if name in self._names or not (file := self._own_file(found)):
            return
        self._names.add(name)
        is_package = found.submodule_search_locations is not None
        if "." not in name:
            self._roots.setdefault(name, path_from(self.folder, file.parents[is_package]))
        for imported in _imports(self._read(file), name.split(".")[: None if is_package else -1]):
            if imported.partition(".")[0] not in sys.stdlib_module_names:
                self.libraries.add(imported)
                self._prefer(imported, self._roots.get(name.partition(".")[0]))
                self._gather(imported)

    def _read(self, file: Path) -> bytes:
        path = path_from(self.folder, file)
        if path not in self.sources:
            self.sources[path] = file.read_bytes()
        return self.sources[path]

    def _digests(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: hashlib.sha256(self.sources[path]).hexdigest() for path in sorted(paths)}

    @staticmethod
    def _take_from_sys_modules(names: Iterable[str]) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(names) if name in sys.modules}


class _SourceLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


def _imports(source: bytes, package: list[str]) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return  # importing it reports the mistake
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) + 1 - node.level] if node.level else []
            base = [*parents, *filter(None, [node.module])]
            yield ".".join(base)
            yield from (".".join([*base, alias.name]) for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            yield from (str(each.value) for each in node.args[:1] if isinstance(each, ast.Constant))
