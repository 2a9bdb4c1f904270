import pytest
from markdown_it import MarkdownIt

from reportgen.text.escaping import markdown_text


@pytest.mark.parametrize("text", ["1. x", "12) x", "2024) x", "2024. x", "123456789) x", "2024.", "7)"])
def test_a_number_starts_no_list(text):
    assert MarkdownIt().render(str(markdown_text(text))) == f"<p>{text}</p>\n"


def test_a_decimal_number_stays_readable():
    assert markdown_text("2024.5 x") == "2024.5 x"
