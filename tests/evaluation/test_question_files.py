import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln import KeyedVectors
from wordkiln.cli import main
from wordkiln.errors import FormatError, LimitError, MissingFileError
from wordkiln.evaluation.question_files import Pair, Section, read_analogies, read_either, read_pairs

PAIRS = [Pair("北京", "NA", 4.5), Pair("007", "cat", 2.0), Pair("a", "b", -1.25)]
WORDS = st.text("ab北7", min_size=1, max_size=4)
TSV = "北京\tNA\t4.5\n007\tcat\t2\na\tb\t-1.25\n"
SECTIONS = [
    Section("one", [("a", "b", "c", "d"), ("e", "f", "g", "h")]),
    Section("two", [("1", "2", "3", "4")]),
]
QUESTIONS = ": one\na b c d\ne f g h\n: two\n1 2 3 4\n"
TABLE = ",type,word1,word2,word3,target\n0,one,a,b,c,d\n1,two,1,2,3,4\n2,one,e,f,g,h\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", name="questions.txt"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        TSV,
        "\ufeff" + TSV.replace("\n", "\r\n"),
        TSV.replace("\t", " \t ").replace("\n", "\t\n\n"),
        TSV.replace("\t", " "),
        TSV.replace("4.5", "４．５"),
        TSV.replace("\t", ","),
        TSV.replace("\t", ";").replace(".", ","),
        '"北京","NA","4,5"\n"007","cat","2"\n"a","b","-1,25"',
        "# A comment\nMy word pairs\nfirst\tsecond\tmean\n" + TSV + "# The end",
        "Word 1\tWord 2\tHuman (mean)\n" + TSV,
        "word1\tword2\tPOS\tSimLex999\tSD\n北京\tNA\tN\t4.5\t1\n007\tcat\tN\t2\t1\na\tb\tV\t-1.25\t1\n",
        ",similarity,word2,word1\n0,4.5,NA,北京\n1,2,cat,007\n2,-1.25,b,a\n",
    ],
)
def test_pairs_as_people_save_them(saved, text):
    assert read_either(saved(text), "utf8") == ([], PAIRS)
    assert read_pairs(saved(text), "\t", "utf8") == PAIRS


@pytest.mark.parametrize(
    "text",
    [
        QUESTIONS,
        "\ufeff" + QUESTIONS.replace("\n", " \r\n\r\n"),
        QUESTIONS.replace(" ", "\u3000"),
        QUESTIONS.replace(" ", "\t"),
        "A title four words\n" + QUESTIONS + "# one more remark\n",
        TABLE,
        TABLE.replace("0,", "#REF!,") + "# A remark",
        "target,word3,word2,word1,type,\nd,c,b,a,one,0\nh,g,f,e,one,1\n4,3,2,1,two,2",
        "Title\n\n" + TABLE.replace(",", ";").replace("target", "Target "),
    ],
)
def test_analogies_as_people_save_them(saved, text):
    assert read_either(saved(text), "utf8") == (SECTIONS, [])
    assert read_analogies(saved(text)) == SECTIONS


def test_compressed_file(tmp_path):
    (tmp_path / "pairs.tsv.gz").write_bytes(gzip.compress(TSV.encode()))
    assert read_pairs(tmp_path / "pairs.tsv.gz", "\t", "utf8") == PAIRS


def test_another_encoding_must_be_named(saved):
    with pytest.raises(FormatError, match="encoding"):
        read_either(saved(TSV, "gbk"), "utf8")
    assert read_either(saved(TSV, "gbk"), "gbk") == ([], PAIRS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TSV + "x\ty\tnan\n", "line 4"),
        (TSV + "x\ty\n", "line 4"),
        *(
            (TSV.replace("4.5", score), "line 1")
            for score in ("", "NaN", "n/a", "#REF!", "about 4.5", "about 4.25")
        ),
        (QUESTIONS + "x y z\n", "line 6"),
        (TABLE + "3,one,a,b,slipped,c,d\n", "line 5"),
        (TABLE + "3,one,a,,c,d\n", "line 5"),
        ("word1,word2,x,y\na,b,1,2\n", "one must be named similarity"),
        ("", "has no line"),
        ("a b c d\ne f g h\n" + QUESTIONS, "above its first"),
    ],
)
def test_damage_is_named(saved, text, message):
    with pytest.raises(FormatError, match=message):
        read_either(saved(text), "utf8")


def test_gensims_methods_skip_a_damaged_line_aloud(saved):
    with pytest.warns(UserWarning, match="line 6"):
        assert read_analogies(saved(QUESTIONS + "x y z\n")) == SECTIONS


def test_missing_file(tmp_path):
    with pytest.raises(MissingFileError):
        read_either(tmp_path / "absent", "utf8")


@pytest.fixture
def command(saved, tmp_path):
    wv = KeyedVectors(2)
    wv.add_vectors(list("abcde"), np.array([[1, 0], [1, 1], [-1, 0], [-1, 0.4], [0, -1]]))
    wv.save(tmp_path / "model.kiln")
    analogies = saved(
        ": \x1b[31m[bold]\na b c d\na b c e\nA B C D\n: unknown\na b c x\n", name="analogies.txt"
    )
    pairs = saved("a b 3\na e 2\na c 1\na x 0\nx y 0\n", name="pairs.txt")
    return ["evaluate", str(tmp_path / "model.kiln"), str(analogies), str(pairs)]


def output_of(arguments, capsys):
    with pytest.raises(SystemExit) as end:
        main(arguments)
    assert end.value.code == 0
    return capsys.readouterr().out


def test_command_prints_a_table_with_coverage(command, capsys):
    assert [line.split() for line in output_of([*command, "--sections"], capsys).splitlines()] == [
        ["measure", "score", "coverage", "questions", "file"],
        ["accuracy", "0.667", "75.0%", "4", command[2]],
        ["0.667", "100.0%", "3", r"\x1b[31m[bold]"],
        ["-", "0.0%", "1", "unknown"],
        ["spearman", "1.000", "60.0%", "5", command[3]],
    ]


def test_command_prints_json(command, capsys):
    analogies, pairs = json.loads(output_of([*command, "--json", "--case-sensitive"], capsys))
    assert (analogies["score"], analogies["coverage"], analogies["sections"][1]["score"]) == (0.5, 0.5, None)
    assert (pairs["measure"], pairs["score"], pairs["covered"]) == ("spearman", pytest.approx(1), 3)


@pytest.mark.parametrize(
    "text",
    [
        "北京\tNA\tV\t4.5\tSYNONYMS\n007\tcat\tV\t2\tNONE\na\tb\tV\t-1.25\tANTONYMS\n",
        "w1,w2,ano1,score\n北京,NA,4,4.5\n007,cat,1,2\na,b,-1,-1.25\n",
        "北京 NA 4.5 4 5\n007 cat 2 1 2 3\na b -1.25 -1 -1.5\n",
        "word1,word2,ano1,ano2,mean\n北京,NA,4,5,4.5\n007,cat,1,3,2\na,b,-1,-1.5,-1.25\n",
    ],
)
def test_pairs_with_further_columns(saved, text):
    assert read_either(saved(text), "utf8") == ([], PAIRS)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    pairs=st.lists(st.builds(Pair, WORDS, WORDS, st.integers(-99, 99).map(lambda n: n / 8)), min_size=1),
    delimiter=st.sampled_from("\t,;| "),
    extra=st.sampled_from([[], ["N"]]),
    top=st.sampled_from(["", "# Note\n", "Judgements\n\n"]),
)
def test_any_pairs_in_any_layout(pairs, delimiter, extra, top):
    lines = [delimiter.join([first, second, *extra, str(score)]) for first, second, score in pairs]
    assert read_either(io.BytesIO((top + "\n".join(lines)).encode()), "utf8") == ([], pairs)


@pytest.mark.parametrize("piece", [b"a", b"a\n"])
def test_an_endless_file_is_refused_early(piece):
    source = io.BytesIO(gzip.compress(piece * 2**20) * 2000)
    with pytest.raises(LimitError, match="too long"):
        read_analogies(source)
    assert source.tell() < 300_000


@pytest.mark.parametrize(
    "text",
    [
        "1\tsip\tgulp\t8.5\n2\tclimb\tscale\t7\n",
        ",a,b,score\n0,sip,gulp,8.5\n1,climb,scale,7\n",
        "i\tsip\tgulp\t8.5\ni\tclimb\tscale\t7\n",
        "sip V gulp V 8.5\nclimb V scale V 7\n",
    ],
)
def test_pairs_whose_words_are_not_first_are_refused(saved, text):
    with pytest.raises(FormatError, match="names word1, word2 and score"):
        read_either(saved(text), "utf-8")
