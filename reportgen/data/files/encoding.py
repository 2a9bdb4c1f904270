"""Text of any encoding as UTF-8."""

import codecs
import re
from contextlib import suppress

from reportgen.data.files.request import ReadRequest

_UNICODE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_LATIN = ["cp1252", "cp1250", "cp1254", "cp1257"]
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "gb18030", "cp949", "cp950"]
_TWO_HIGH_BYTES = re.compile(rb"[\x80-\xff]{2}")
"""Accents stand alone among plain letters; the letters of other scripts do not."""


def as_utf8(content: bytes, request: ReadRequest) -> tuple[bytes, str]:
    """The text, and a note of its encoding."""
    encoding = request.options.encoding
    if not encoding and b"\0" not in content[:4]:
        with suppress(UnicodeDecodeError):
            if content.isascii() or content.decode():
                return content.removeprefix(codecs.BOM_UTF8), "UTF-8"
        if mixed := _utf8_among_cp1252(content, request):
            return mixed, "UTF-8 with some lines in cp1252 (a guess; see `encoding`)"
    note = encoding or ""
    if not encoding:
        encoding = _guess(content, request)
        note = (
            encoding.upper().replace("_", "-")
            if encoding in _UNICODE
            else f"{encoding} (a guess; see `encoding`)"
        )
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode(), note
    except LookupError:
        raise request.error(
            f'there is no encoding "{encoding}"', "name one such as utf-8 or cp1252"
        ) from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise request.error(f"the text is not {encoding}", "give its right `encoding`", line) from None


def _utf8_among_cp1252(content: bytes, request: ReadRequest) -> bytes | None:
    """Files that were joined end to end, or added to by another program, can have lines of both."""
    lines = content.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    is_utf8 = {line: line.decode(errors="ignore").encode() == line for line in lines if not line.isascii()}
    if b"\0" in content or not any(is_utf8.values()):
        return None
    if _guess(b"".join(line for line in lines if not is_utf8.get(line)), request) != "cp1252":
        return None
    recoded = (
        line if is_utf8.get(line, True) else line.decode("cp1252", "replace").encode() for line in lines
    )
    return b"".join(recoded)


def _guess(content: bytes, request: ReadRequest) -> str:
    from charset_normalizer import from_bytes

    candidates = _UNICODE + _LATIN + (_OTHER_SCRIPTS if _TWO_HIGH_BYTES.search(content) else [])
    matches = list(from_bytes(content, cp_isolation=candidates, threshold=0.5, preemptive_behaviour=False))
    if not matches:
        raise request.error(
            "this is neither text in a known encoding, nor a workbook, nor Parquet",
            "export the table as CSV in UTF-8, or give its `encoding`",
        )
    # A few accents fit many code pages alike. The spec's own names settle it, and else the commonest page.
    best = max(
        matches,
        key=lambda match: (
            sum(key in str(match)[:100_000].casefold() for key in request.keys | request.values),
            "cp1252" in match.could_be_from_charset and match.chaos <= matches[0].chaos + 0.02,
        ),
    )
    return "cp1252" if "cp1252" in best.could_be_from_charset else best.encoding
