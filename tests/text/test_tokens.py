import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anamnex.text.sentences import cut_passages, find_breaks, sentence_spans
from anamnex.text.tokens import BLANK_LINE_GAP, LINE_GAP, tokenize


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("🤒 fever 38.5C.", ["🤒", "fever", "38.5", "C", "."]),
        ("𠮷田さん 発熱", ["𠮷", "田", "さ", "ん", "発", "熱"]),
        ("ＣＲＰ　５．２mg/dLと", ["ＣＲＰ", "５．２", "mg", "/", "dL", "と"]),
        ("\ufeffno\0chest\r\npain", ["no", "chest", "pain"]),
        ("Me\u0301nie\u0300re", ["Me\u0301nie\u0300re"]),
    ],
)
def test_tokens_point_into_the_untouched_text(text, words):
    assert tokenize([text]).words() == words


def test_crlf_is_one_line_break():
    assert tokenize(["a\r\nb\r\n\r\nc"]).gaps.tolist()[1:] == [LINE_GAP, BLANK_LINE_GAP]


@pytest.mark.parametrize(
    "sentences",
    [
        ["E. coli sepsis was treated by Dr. Lee.", "No fever."],
        ["発熱はない．", "ＣＲＰ１．２と高値。", "退院した。"],
        ["Denies the following:", "- cough", "- fever"],
        ["She was admitted last week with an acute myocardial\ninfarction."],
        ["1. Hypertension.", "2. Gout."],
    ],
)
def test_sentences(sentences):
    text = ("\n" if sentences[-1][0] in "-2" else " ").join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_a_passage_keeps_a_header_with_its_list():
    tokens = tokenize(["He is well today. " * 4 + "\nDenies the following:\n- cough\n- fever\n- rash\n- nausea"])
    edges = cut_passages(find_breaks(tokens).cuts, tokens.token_offsets, np.array([28]))
    assert tokens.words()[edges[1]] == "Denies"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text(max_size=60), max_size=4), st.integers(1, 12))
def test_passages_tile_the_tokens_within_each_text(texts, limit):
    tokens = tokenize(texts)
    edges = cut_passages(find_breaks(tokens).cuts, tokens.token_offsets, np.array([limit]))
    assert set(tokens.token_offsets) <= set(edges)
    assert all(0 < length <= limit for length in np.diff(edges))
    assert tokens.words() == [word for text in texts for word in tokenize([text]).words()]
