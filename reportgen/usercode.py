"""Imports the modules that stand beside a spec, and leaves no trace of them.

They are compiled from the very bytes that are hashed, never from `__pycache__`, and are in `sys.modules`
only while they are in use. So neither an edit nor another spec's module of the same name can go unseen.
"""

from __future__ import annotations

import ast
import hashlib
import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_LIBRARY_FOLDERS = frozenset({"site-packages", "dist-packages"})
_NOT_THE_USERS = (Path(__file__).parent, Path(ast.__file__).parent)


def is_installed(file: Path) -> bool:
    return not _LIBRARY_FOLDERS.isdisjoint(file.parts)


class UserCode:
    """The user's own source files, by their path from `folder`. While active, it is their import finder."""

    def __init__(
        self, folder: Path, sources: dict[str, bytes] | None = None, names: Sequence[str] = ()
    ) -> None:
        self.folder = folder.absolute()
        self.sources = dict(sources or {})
        self.names = set(names)
        self.libraries: set[str] = set()
        """Every module that the user's own files import."""
        self._unforeseen: set[str] = set()
        self._loaded: dict[str, ModuleType] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return UserCode, (self.folder, self.sources, sorted(self.names))

    @property
    def digests(self) -> dict[str, str]:
        return {path: hashlib.sha256(self.sources[path]).hexdigest() for path in sorted(self.sources)}

    def owns(self, dotted: str) -> bool:
        return dotted.partition(".")[0] in self.names

    def needed_by(self, module: str) -> UserCode:
        """The part that a loaded module may use, with any file that no import statement led to."""
        part = UserCode(self.folder)
        part._gather(module)
        paths = part.sources.keys() | self._unforeseen
        part.sources = {path: source for path, source in self.sources.items() if path in paths}
        return part

    def copied_to(self, folder: Path) -> UserCode:
        """The same code in another folder, for a machine that does not have the spec's."""
        for path, source in self.sources.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(source)
        return UserCode(folder, self.sources, sorted(self.names))

    def module(self, name: str) -> ModuleType:
        """From beside the spec, or else from the installed packages."""
        if name not in self.names:
            self._gather(name)
        with self.active() if self.owns(name) else nullcontext():
            return importlib.import_module(name)

    @contextmanager
    def active(self) -> Iterator[None]:
        if not self.names or self in sys.meta_path:
            yield
            return
        hidden = {name: sys.modules.pop(name) for name in self.names if name in sys.modules}
        sys.modules.update(self._loaded)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self._loaded = {name: sys.modules.pop(name) for name in self.names if name in sys.modules}
            sys.modules.update(hidden)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in sys.stdlib_module_names and name not in self.names:
            return None
        found = PathFinder.find_spec(name, path or [str(self.folder)])
        if path is None and name not in self.names and not (found and found.origin):
            found = PathFinder.find_spec(name)  # the user's module may have added a folder to sys.path
        if found and found.origin and self._is_own(Path(found.origin)):
            if name not in self.names:
                self._unforeseen.add(Path(found.origin).relative_to(self.folder).as_posix())
            self.names.add(name)
            found.loader = _Loader(name, found.origin, self._read(Path(found.origin)))
            return found
        if found and name in self.names:
            found.submodule_search_locations = [str(self.folder.joinpath(*name.split(".")))]
            return found
        return None

    def _is_own(self, file: Path) -> bool:
        if file.suffix != ".py" or not file.is_relative_to(self.folder):
            return False
        path = file.relative_to(self.folder)
        return not (".." in path.parts or is_installed(path) or any(map(file.is_relative_to, _NOT_THE_USERS)))

    def _read(self, file: Path) -> bytes:
        path = file.relative_to(self.folder).as_posix()
        if path not in self.sources:
            self.sources[path] = file.read_bytes()
        return self.sources[path]

    def _gather(self, module: str) -> None:
        """Read a module and those that it imports, also inside functions that have yet to run."""
        parts = module.split(".")
        if not all(part.isidentifier() for part in parts):
            return
        prefixes = [".".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
        for depth, name in enumerate(prefixes, 1):
            stem = self.folder.joinpath(*parts[:depth])
            file = next(filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py"))), None)
            if file is None or name in self.names or not self._is_own(file):
                continue
            importlib.invalidate_caches()
            self.names.update(prefixes[:depth])
            package = parts[:depth] if file.name == "__init__.py" else parts[: depth - 1]
            for imported in _imports(self._read(file), package):
                if imported.partition(".")[0] not in sys.stdlib_module_names:
                    self.libraries.add(imported)
                    self._gather(imported)


class _Loader(SourceFileLoader):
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
