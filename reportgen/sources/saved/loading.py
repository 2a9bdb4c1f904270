"""What goes wrong when a saved model is opened."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reportgen.sources.saved.adapter import UnusableModelError
from reportgen.sources.saved.formats import EXTRAS


@contextmanager
def other_versions() -> Iterator[list[str]]:
    """Takes scikit-learn's warnings that another version saved the model, each as a clause."""
    found: list[str] = []
    show = warnings.showwarning

    def note(message: Any, *arguments: Any, **options: Any) -> None:
        if saved_by := getattr(message, "original_sklearn_version", None):
            installed = message.current_sklearn_version
            found.append(f"it was saved with scikit-learn {saved_by}, but this is {installed}")
        else:
            show(message, *arguments, **options)

    with warnings.catch_warnings():
        warnings.showwarning = note
        yield found


def how_to_open(error: BaseException, has_loader: bool) -> str:
    if isinstance(error, UnusableModelError):
        return error.hint
    if isinstance(error, ModuleNotFoundError) and (extra := EXTRAS.get(str(error.name).partition(".")[0])):
        return f'install it with: pip install "reportgen[{extra}]"'
    if isinstance(error, ImportError | AttributeError) and "__main__" in str(error):
        return "its class comes from a script or notebook; move that into a module, and save it again"
    if isinstance(error, ImportError | AttributeError):
        return "install the libraries that saved it, in the same versions, or put its module beside the spec"
    if isinstance(error, TypeError) or has_loader:
        return "it must give a fitted model; a `loader` can take one out of any file"
    return (
        "the file may be damaged, cut short or a Git LFS pointer, so save or fetch it again; "
        "a file of another kind needs a `loader`"
    )
