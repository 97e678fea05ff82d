"""The short way to a word's pieces gives what the tokenizer's own steps give."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import BertTokenizer

from nerkit.features.backend import BackendEncode
from tests.tiny import wordpiece_vocabulary

KNOWN = ["pain", "Pain", "PAINS", "[SEP]", "a" * 101, "", "rash2"]
WORDS = st.sampled_from(KNOWN) | st.text("aP1é-# 頭", max_size=6)


@pytest.mark.parametrize("added", [[], ["ain"]])
@pytest.mark.parametrize("lower_case", [True, False])
@given(words=st.lists(WORDS, min_size=1, max_size=8))
@settings(max_examples=40)
def test_it_gives_what_transformers_gives(lower_case, added, words):
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys([*wordpiece_vocabulary(), "P"]))}
    tokenizer = BertTokenizer(vocab=vocabulary, do_lower_case=lower_case)
    tokenizer.add_tokens(added)
    expected = tokenizer(words, add_special_tokens=False, split_special_tokens=True)["input_ids"]
    tokenizer(words, padding="max_length", truncation=True, max_length=3)  # This must not carry over.
    assert BackendEncode(tokenizer.backend_tokenizer)(words) == expected
