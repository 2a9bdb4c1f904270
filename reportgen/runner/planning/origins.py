"""Where an estimator's code comes from, so that the cache and the report notice when it changes."""

from __future__ import annotations

import functools
import hashlib
import inspect
import sys
from importlib import metadata
from pathlib import Path

from reportgen.runner.execution.fingerprints import digest
from reportgen.usercode import UserCode, is_installed

_RECORDED_ANYWAY = frozenset({"sklearn", "numpy", "pandas", "scipy", "reportgen", "__main__"})

_distributions_by_module = functools.cache(metadata.packages_distributions)


def distributions(modules: set[str], code: UserCode) -> dict[str, str]:
    """The name and version of each further library that these modules belong to."""
    tops = {name.partition(".")[0] for name in modules if name and not code.owns(name)}
    versions = {}
    for top in sorted(tops - _RECORDED_ANYWAY - sys.stdlib_module_names - {""}):
        try:
            versions[top] = metadata.version(top)
        except metadata.PackageNotFoundError:
            versions.update(
                {name: metadata.version(name) for name in _distributions_by_module().get(top, ())}
            )
    return versions


def source_hash(dotted: str, cls: type, code: UserCode) -> str | None:
    """None for a class that has no file."""
    module = dotted.rpartition(".")[0]
    if code.owns(module):
        needed = code.needed_by(module)
        return digest(needed.digests, distributions(needed.libraries, code))
    if cls.__module__ == "__main__":
        return None
    try:
        source = b"".join(map(Path.read_bytes, _files(cls)))
    except (OSError, TypeError):
        return None
    return digest(hashlib.sha256(source).hexdigest(), distributions({module}, code))


def _files(cls: type) -> list[Path]:
    """A package under development changes without a new version, so all of it counts."""
    file = Path(inspect.getfile(cls))
    folders = getattr(sys.modules.get(cls.__module__.partition(".")[0]), "__path__", ())
    if is_installed(file) or not folders:
        return [file]
    return sorted(each for folder in folders for each in Path(folder).rglob("*.py"))
