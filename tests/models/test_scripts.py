import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from reportgen.models.preprocessing import make_encoder
from reportgen.spec.model import PreprocessSpec


def encode(texts):
    table = pd.DataFrame({"t": pd.Series(texts, dtype="str")})
    encoder = make_encoder(table, {"t": "text"}, PreprocessSpec(), "any").transformer
    return encoder.fit_transform(table), set(encoder["text1"]["tfidf"].get_feature_names_out())


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("खाना मीठा है।", {"खाना", "मीठा", "है"}),
        ("খাবার ভালো", {"খাবার", "ভালো"}),
        ("ดีมาก", {"ดี", "ม", "า", "ก", "ดีม", "มา", "าก"}),
        ("很好吃，iPhone好", {"很", "好", "吃", "很好", "好吃", "iphone"}),
        ("ビール・酒だ", {"ビ", "ー", "ル", "ビー", "ール", "酒", "だ", "酒だ"}),
    ],
)
def test_words_keep_their_marks_and_unspaced_text_gives_characters_and_pairs(text, terms):
    assert encode([text, None])[1] == terms


def test_latin_text_with_a_stray_character_is_encoded_as_scikit_learn_does():
    texts = [f"déjà vu, a test_{at} of it" for at in range(30)] + ["so so ツ 好吃"]
    assert (encode(texts)[0] != TfidfVectorizer().fit_transform(texts)).nnz == 0
