"""The characters of a spec file, as editors, chat windows and Windows leave them."""

import codecs
import re
from pathlib import Path

from reportgen.errors import InputError, Place, Problem

MOST_BYTES = 1_000_000
TOO_LARGE = f"the spec is larger than the limit of {MOST_BYTES:,} bytes"
SHORTEN = "write long grids as ranges, or divide the spec into several"

_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000"
_AS_SPACES = str.maketrans(_SPACES, " " * len(_SPACES))
_FENCED = re.compile(r"\A(\s*)(```+|~~~+)[\w ]*(\n.*\n)\2\s*\Z", re.DOTALL)
_QUOTED_OR_GAP = re.compile(
    r"""(?<![^\s\[{,])("[^"\n]*"|'[^'\n]*')"""  # quoted text, which stays as it is
    rf"|(?:^|(?<=[-:,\[{{]))[ {_SPACES}]+"  # indentation, or a gap after a sign
    rf"|[{_SPACES}](?=[#\]}}\n]|\Z)",  # a gap before a comment, a bracket or the line's end
    re.MULTILINE,
)


def read_text(path: Path) -> str:
    """The file's text with its line ends normalised, so that a checkout on Windows has the same hash."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        hint = "name a spec file, or write one with `reportgen init DATA --target COLUMN`"
        raise InputError(Problem(f"the spec cannot be read: {cause}", Place(str(path)), hint)) from None
    if len(content) > MOST_BYTES:
        raise InputError(Problem(TOO_LARGE, Place(str(path)), f"if it is a spec and not data, {SHORTEN}"))
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(str(path), content.count(b"\n", 0, error.start) + 1)
        raise InputError(Problem("the spec is not UTF-8 text", place, "save it as UTF-8")) from None
    return re.sub(r"\r\n?", "\n", text)


def without_paste_marks(text: str) -> str:
    """The text without a code fence, and with plain spaces where YAML needs them. No place moves."""
    text = _FENCED.sub(r"\1\3", text)
    return _QUOTED_OR_GAP.sub(lambda found: found[1] or found[0].translate(_AS_SPACES), text)
