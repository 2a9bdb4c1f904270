"""Users' text stays text, in each language that a document is written in."""

import re

from markupsafe import Markup

from reportgen.errors import printable

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(f"[{_RIGHT_TO_LEFT}]+(?:[ _-][{_RIGHT_TO_LEFT}]+)*")
_LEFT_TO_RIGHT_MARK = "\u200e"
# An underscore between letters or digits is no emphasis, so names such as n_neighbors stay readable.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})


def visible(text: str) -> str:
    """Control characters spelt out, and right-to-left words kept from pulling the numbers after them in."""
    if text.isascii() and text.isprintable():
        return text
    spelt = "\n".join(map(printable, text.replace("\r\n", "\n").split("\n")))
    return _RIGHT_TO_LEFT_RUN.sub(rf"\g<0>{_LEFT_TO_RIGHT_MARK}", spelt)


def markdown_text(text: str) -> Markup:
    """On one line, and with no sign that Markdown, HTML or a forge's mathematics would act on."""
    line = " ".join(visible(text).split("\n")).strip()
    return Markup(_MARKDOWN_SIGNS.sub(_escaped_sign, line).translate(_ENTITIES))


def _escaped_sign(match: re.Match[str]) -> str:
    is_decimal_point = match[0] == "." and match.string[match.end() : match.end() + 1].strip()
    return match[0] if is_decimal_point else "\\" + match[0]


def markdown_block(text: str) -> Markup:
    """In a fence that nothing inside can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Markup(f"{fence}\n{visible(text).rstrip()}\n{fence}")
