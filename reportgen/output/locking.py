"""Lock a folder without putting a lock file in it, which could be left behind or committed."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Create the folder and hold its lock. On failure, the folders that were created are removed."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    while True:
        with _removed_on_failure(created):
            folder.mkdir(parents=True, exist_ok=True)
            with _locked(folder) as is_still_there:
                if is_still_there:
                    with _removed_on_failure(created):  # before a waiting build starts to use it
                        yield
                    return


@contextmanager
def _removed_on_failure(folders: list[Path]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        while folders:
            with suppress(OSError):
                folders.pop(0).rmdir()
        raise


if sys.platform == "win32":

    @contextmanager
    def _locked(folder: Path) -> Iterator[bool]:
        from filelock import FileLock

        name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()
        with FileLock(Path(tempfile.gettempdir()) / f"reportgen-{name}.lock"):
            yield folder.is_dir()

else:
    import fcntl

    @contextmanager
    def _locked(folder: Path) -> Iterator[bool]:
        """The system releases this lock when its holder dies."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems cannot lock a folder
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield folder.is_dir() and os.path.samestat(os.fstat(descriptor), folder.stat())
        finally:
            os.close(descriptor)
