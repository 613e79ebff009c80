import gensim.utils as reference
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln import utils


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("aÉñİ_1 ²")), st.booleans())
def test_text_helpers_agree_with_gensim(text, deacc):
    assert utils.simple_preprocess(text, deacc) == reference.simple_preprocess(text, deacc)
    damaged = b"\xff" + text.encode()
    assert utils.simple_preprocess(damaged, deacc, 1, 4) == reference.simple_preprocess(damaged, deacc, 1, 4)
    assert list(utils.tokenize(text, deacc=deacc)) == list(reference.tokenize(text, deacc=deacc))
    assert utils.deaccent(text) == reference.deaccent(text)
