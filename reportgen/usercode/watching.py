"""Tells an observer what the running code asks of the file system and the environment, and who asks.

Python has audit events for opening and listing (PEP 578). It has none for asking whether a file exists or
where a link leads, or for reading a variable, so `os.stat`, `os.readlink` and `os.environ` are wrapped
meanwhile. Nor does it see what compiled code opens, but a library nearly always checks or converts a path
before it hands it on, so `os.fspath` is too.
"""

from __future__ import annotations

import glob
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any, Literal, Protocol

from reportgen.usercode.installed import LIBRARY_FOLDERS, PACKAGE_FOLDER, STANDARD_FOLDER, is_installed

EVERY_VARIABLE = "*"

# What these do depends on what the process did before, and is no input of a model.
_IGNORED_MODULES = ("importlib.metadata", "importlib_metadata", "linecache", "joblib.memory", "threadpoolctl")
_IGNORED_FUNCTIONS = frozenset({"_find_and_load", "_find_spec", "rmtree"})
_EXISTENCE_TESTS = frozenset({"exists", "isfile", "isdir", "is_file", "is_dir"})
_PATH_MODULES = frozenset(
    {"os", "genericpath", "posixpath", "ntpath", "pathlib", "pathlib._abc", "pathlib._local"}
)
_GLOBBING_FUNCTIONS = frozenset({"glob", "rglob", "_iglob"})
_WRITING = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_TRUNC


@dataclass(frozen=True)
class Caller:
    through: tuple[str, ...]
    """The modules between the request and the user's code, or else ours, innermost first."""
    is_users: bool
    """False where a library's class or an unpickled object acts by itself."""


class Observer(Protocol):
    def opened(self, file: Path, caller: Caller) -> None: ...

    def handed_on(self, file: Path, caller: Caller) -> None:
        """A library got this path, for its compiled code to read or to write."""

    def looked_for(self, start: Path, pattern: str, caller: Caller) -> None:
        """Without a pattern, for `start` itself."""

    def followed(self, link: Path, caller: Caller) -> None: ...

    def wrote(self, path: Path) -> None: ...

    def read_variable(self, name: str, caller: Caller) -> None: ...


@dataclass(frozen=True)
class _Watch:
    observer: Observer
    other_threads: frozenset[int | None]
    """Those that ran before, such as a progress bar's. They count only while they run the user's code."""


_watches: list[_Watch] = []
_thread = threading.local()
_stat, _fspath, _readlink = os.stat, os.fspath, os.readlink
_Environ: Any = type(os.environ)


@contextmanager
def watching(observer: Observer) -> Iterator[None]:
    _add_hook()
    others = frozenset(each.ident for each in threading.enumerate()) - {threading.get_ident()}
    before = os.stat, os.fspath, os.readlink, os.environ.__class__
    _watches.append(_Watch(observer, others))
    os.stat, os.fspath, os.readlink = _watched_stat, _watched_fspath, _watched_readlink
    os.environ.__class__ = _WatchedEnviron
    try:
        yield
    finally:
        os.stat, os.fspath, os.readlink, os.environ.__class__ = before
        _watches.pop()


@cache
def _add_hook() -> None:
    """A hook cannot be removed, so a build without code of the user's never adds it."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if _watches and event in _HANDLERS:
        _tell(_HANDLERS[event], *arguments)


def _watched_stat(path: Any, **options: Any) -> os.stat_result:
    asking = sys._getframe(1)
    if asking.f_code.co_name == "stat" and asking.f_back:  # pathlib's own
        asking = asking.f_back
    if asking.f_code.co_name in _EXISTENCE_TESTS:
        _tell(_on_existence_test, path)
    return _stat(path, **options)


def _watched_fspath(path: Any) -> Any:
    _tell(_on_path, path)
    return _fspath(path)


def _watched_readlink(path: Any, **options: Any) -> Any:
    target = _readlink(path, **options)
    _tell(_on_link, path)
    return target


class _WatchedEnviron(_Environ):  # type: ignore[misc]
    def __getitem__(self, name: str) -> Any:
        _tell(_on_variable, name)
        return super().__getitem__(name)

    def __iter__(self) -> Any:
        _tell(_on_variable, EVERY_VARIABLE)
        return super().__iter__()


def _tell(handler: Callable[..., None], *arguments: Any) -> None:
    """The observer's own reading is not watched. A bad argument is left for the call itself to raise on."""
    if not _watches or getattr(_thread, "is_telling", False):
        return
    watch, _thread.is_telling = _watches[-1], True
    try:
        caller = _caller(sys._getframe(2), lists=handler in (_on_listing, _on_existence_test))
        if caller and (caller.is_users or threading.get_ident() not in watch.other_threads):
            with suppress(TypeError, ValueError, OSError):
                handler(watch.observer, caller, *arguments)
    finally:
        _thread.is_telling = False


def _caller(frame: FrameType | None, lists: bool) -> Caller | None:
    """None for our own requests, for those of an import, and for a pattern's listing of folders."""
    through: list[str] = []
    owners = set()
    while frame and (owner := _owner(frame.f_code.co_filename)) != "reportgen":
        module, function = str(frame.f_globals.get("__name__")), frame.f_code.co_name
        if owner == "user":
            return Caller(tuple(through), is_users=True)
        if function in _IGNORED_FUNCTIONS or module.startswith(_IGNORED_MODULES):
            return None
        if lists and owner == "python" and function in _GLOBBING_FUNCTIONS:
            return None
        through.append(module)
        owners.add(owner)
        frame = frame.f_back
    return Caller(tuple(through), is_users=False) if "library" in owners or frame is None else None


@lru_cache(maxsize=4096)
def _owner(file_name: str) -> Literal["reportgen", "library", "python", "user"]:
    file = Path(file_name)
    if file.is_relative_to(PACKAGE_FOLDER):
        return "reportgen"
    if not LIBRARY_FOLDERS.isdisjoint(file.parts):
        return "library"
    return "python" if file_name.startswith("<") or file.is_relative_to(STANDARD_FOLDER) else "user"


def _absolute(path: Any) -> Path:
    """Raises TypeError for a file descriptor."""
    return Path(os.fsdecode(path)).absolute()


def _on_open(observer: Observer, caller: Caller, path: Any, mode: str | None, flags: int) -> None:
    file = _absolute(path)
    if file.parent.name == "__pycache__":  # a module that is run by its path is read from here if it can be
        file, flags = Path(source_from_cache(str(file))), os.O_RDONLY
    if is_installed(file) or file.is_dir():
        return
    is_extended = flags & os.O_RDWR and not flags & (os.O_TRUNC | os.O_EXCL)
    if flags & _WRITING:
        observer.wrote(file)
    if is_extended or not flags & _WRITING:
        observer.opened(file, caller)


def _on_database(observer: Observer, caller: Caller, database: Any) -> None:
    name = os.fsdecode(database)
    file = _absolute(name.removeprefix("file:").partition("?")[0] if name.startswith("file:") else name)
    if file.is_file():
        observer.opened(file, caller)
        observer.opened(file.with_name(f"{file.name}-wal"), Caller(caller.through, is_users=False))


def _on_listing(observer: Observer, caller: Caller, path: Any) -> None:
    observer.looked_for(_absolute(path or "."), "*", caller)


def _on_glob(observer: Observer, caller: Caller, pattern: Any, recursive: bool, root: Any, _: Any) -> None:
    parts = Path(os.fsdecode(pattern)).parts
    literal = next((at for at, part in enumerate(parts) if glob.has_magic(part)), len(parts))
    observer.looked_for(_absolute(root or ".").joinpath(*parts[:literal]), "/".join(parts[literal:]), caller)


def _on_existence_test(observer: Observer, caller: Caller, path: Any) -> None:
    if caller.is_users and set(caller.through) <= _PATH_MODULES:
        observer.looked_for(_absolute(path), "", caller)
    else:
        _on_path(observer, caller, path)


def _on_path(observer: Observer, caller: Caller, path: Any) -> None:
    asking = next((module for module in caller.through if module not in _PATH_MODULES), "os")
    if asking.partition(".")[0] not in sys.stdlib_module_names:
        file = _absolute(path)
        if file.suffix != ".py" and not is_installed(file) and file.is_file():
            observer.handed_on(file, caller)


def _on_link(observer: Observer, caller: Caller, path: Any) -> None:
    observer.followed(_absolute(path), caller)


def _on_new_folder(observer: Observer, caller: Caller, path: Any, *_: Any) -> None:
    if not _absolute(path).exists():
        observer.wrote(_absolute(path))


def _on_variable(observer: Observer, caller: Caller, name: str) -> None:
    observer.read_variable(name, caller)


_HANDLERS: dict[str, Callable[..., None]] = {
    "open": _on_open,
    "sqlite3.connect": _on_database,
    "os.listdir": _on_listing,
    "os.scandir": _on_listing,
    "glob.glob/2": _on_glob,
    "pathlib.Path.glob": lambda observer, caller, start, pattern: observer.looked_for(
        _absolute(start), str(pattern), caller
    ),
    "pathlib.Path.rglob": lambda observer, caller, start, pattern: observer.looked_for(
        _absolute(start), f"**/{pattern}", caller
    ),
    "os.mkdir": _on_new_folder,
    "os.remove": lambda observer, caller, path, _: observer.wrote(_absolute(path)),
    "os.rename": lambda observer, caller, old, new, *_: observer.wrote(_absolute(new)),
}
