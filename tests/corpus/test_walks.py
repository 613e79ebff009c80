import collections
import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from wordkiln.corpus import EncodedCorpus, Walks, encode
from wordkiln.corpus.encoding import batches
from wordkiln.corpus.walks import walks
from wordkiln.errors import CorpusError, ParameterError, UsageError

# Triangles, a square, a leaf and a loop.
WEIGHTED = [
    (0, 1, 1),
    (1, 2, 2),
    (2, 0, 0.5),
    (2, 3, 3),
    (3, 4, 1),
    (4, 1, 4),
    (1, 3, 1),
    (4, 5, 2),
    (3, 3, 1),
    (1, 0, 2),
]
PAIRS = [("1", "2"), ("2", "007"), ("007", "1"), ("007", "4")]
TRIPLES = [(*pair, weight) for pair, weight in zip(PAIRS, (1, 2.5, 3, 9), strict=True)]


def chances(edges, p, q, directed, weighted):
    """node2vec's definition: for each (previous, node), the chance of each next node."""
    weights = collections.defaultdict(collections.Counter)
    for source, target, weight in edges:
        for one, other in {(source, target)} if directed else {(source, target), (target, source)}:
            weights[one][other] = weights[one][other] + weight if weighted else 1
    table = {}
    for node, onward in list(weights.items()):
        for previous in [None, *(each for each in list(weights) if node in weights[each])]:
            scaled = {
                next_node: weight
                * (
                    1
                    if previous is None
                    else 1 / p
                    if next_node == previous
                    else 1
                    if next_node in weights[previous]
                    else 1 / q
                )
                for next_node, weight in onward.items()
            }
            table[previous, node] = {key: value / sum(scaled.values()) for key, value in scaled.items()}
    return table


def p_value(drawn, table):
    steps = collections.defaultdict(collections.Counter)
    for walk in drawn:
        for previous, node, next_node in zip([None, *walk], walk, walk[1:], strict=False):
            steps[previous, node][next_node] += 1
    assert steps.keys() == table.keys()
    statistic = freedom = 0
    for state, seen in steps.items():
        assert seen.keys() <= table[state].keys()
        expected = {node: chance * seen.total() for node, chance in table[state].items()}
        statistic += sum((seen[node] - count) ** 2 / count for node, count in expected.items())
        freedom += len(expected) - 1
    return stats.chi2.sf(statistic, freedom)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (1, 0.5), (0.25, 4), (4, 2), (0.02, 1), (30, 50)])
def test_steps_follow_node2vecs_definition(p, q, directed, weighted):
    drawn = Walks(WEIGHTED, count=1500, length=10, p=p, q=q, directed=directed, weight=weighted)
    assert p_value(drawn, chances(WEIGHTED, p, q, directed, weighted)) > 1e-3


def test_the_statistical_test_notices_a_small_fault():
    assert (
        p_value(Walks(WEIGHTED, count=1500, length=10, q=0.55), chances(WEIGHTED, 1, 0.5, False, False))
        < 1e-3
    )


def test_each_node_starts_as_many_walks_and_a_dead_end_stops_them():
    drawn = Walks(
        [("a", "b", 1), ("b", "c", 1), ("c", "d", 0)], count=2, length=5, directed=True, weight=True
    )
    assert sorted(map("".join, drawn)) == ["abc", "abc", "bc", "bc", "c", "c", "d", "d"]


def test_the_seed_alone_decides_the_walks(monkeypatch):
    def fingerprint(workers, seed=1):
        return encode(Walks(WEIGHTED, q=0.5, seed=seed), workers=workers).fingerprint()

    whole = fingerprint(1)
    monkeypatch.setattr(walks, "STEPS_IN_A_JOB", 200)
    assert whole == fingerprint(1) == fingerprint(2) != fingerprint(2, seed=2)


def test_walks_are_the_corpus_of_their_own_sentences(tmp_path):
    drawn = Walks(PAIRS)
    encode(drawn).save(tmp_path / "walks.corpus")
    assert EncodedCorpus.load(tmp_path / "walks.corpus").fingerprint() == encode(list(drawn)).fingerprint()


def lines(pattern):
    return "".join(
        pattern.format(*triple, row=row, comma=str(triple[2]).replace(".", ","))
        for row, triple in enumerate(TRIPLES)
    )


FILES = {
    "tabs.tsv": lines("{}\t{}\t{}\n"),
    "spaces.edgelist": lines("{} {} {}\n").rstrip(),
    "aligned.txt": lines("  {:5} {:5}\t{} \r\n"),
    "snap.txt": "# A graph, with 4 nodes\n#\n# FromNodeId\tToNodeId\n"
    + lines("{}\t{}\t{}\n")
    + "# The end\n",
    "out.konect": "% sym weighted\n% 4 4 4\n" + lines("{} {} {} 1700000000\n"),
    "matrix.mtx": "%%MatrixMarket matrix coordinate real general\n4 4 4\n" + lines("{} {} {}\n"),
    "networkx.edgelist": lines("{} {} {{'kind': 'a, b', 'weight': {}}}\n"),
    "plain.csv": lines("{},{},{}\n\n"),
    "header.csv": "\ufefffollower,followee,weight\r\n" + lines("{},{},{}\r\n"),
    "gephi.csv": "Id,Target,Source,Type,Weight\n" + lines('{row},"{1}","{0}",Undirected,{2}\n'),
    "pandas.csv": ",a,b,weight\n" + lines("{row},{},{},{}\n"),
    "excel.csv": "Our graph;;\n;;\nfrom;to;weight\n" + lines("{};{};{comma}\n") + ";;\n",
    "r.txt": '"node1" "node2" "weight"\n' + lines('"{}" "{}" {}\n'),
    "records.jsonl": lines('{{"source": "{}", "target": "{}", "weight": {}}}\n'),
}


@pytest.mark.parametrize("weight", [None, True, "weight"])
@pytest.mark.parametrize("name", FILES)
def test_edge_files_as_people_save_them(tmp_path, name, weight):
    (tmp_path / name).write_bytes(FILES[name].encode())
    assert list(Walks(tmp_path / name, weight=weight)) == list(Walks(TRIPLES, weight=weight))


def test_a_large_file_is_read_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 64)
    pairs = [(str(node), str(node * 7 % 50)) for node in range(100)]
    text = "# A long preamble\n" * 10 + "".join(f"{one}  {other}\n" for one, other in pairs)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(text.encode()))
    assert list(Walks(tmp_path / "a.txt.gz", count=1)) == list(Walks(pairs, count=1))


def test_frames_arrays_and_iterators(tmp_path):
    pairs = [(1, 2), (2, 3), (3, 1), (3, 4)]
    frame = pd.DataFrame(pairs, columns=["user", "friend"])
    frame.to_parquet(tmp_path / "a.parquet")
    expected = list(Walks(pairs))
    assert {node for walk in expected for node in walk} == {1, 2, 3, 4}
    frames = frame, pd.DataFrame(pairs), pl.from_pandas(frame), tmp_path / "a.parquet"
    for edges in (*frames, np.array(pairs), iter(pairs), dict.fromkeys(pairs).keys()):
        assert list(Walks(edges)) == expected
    frame.insert(0, "since", 2020)
    assert (
        list(Walks(frame, source="user", target="friend"))
        == list(Walks(frame, source=1, target=2))
        == expected
    )
    with pytest.raises(CorpusError, match=r"'since', 'user', 'friend'.*source="):
        list(Walks(frame))


@pytest.mark.parametrize(
    ("text", "header", "nodes"),
    [
        ("New York\tBoston\nBoston\tSan Jose\n", None, {"New York", "Boston", "San Jose"}),
        ("#python #java\n#java #go\n", None, {"#python", "#java", "#go"}),
        ("node1 node2\nnode2 node3\n", None, {"node1", "node2", "node3"}),
        ("a b\nc d\n", None, set("abcd")),
        ("Source,Target\nann,bob\n", None, {"ann", "bob"}),
        (",0,1\n0,5,6\n1,6,7\n", None, set("567")),
        ("who,whom\nann,bob\nbob,cy\n", True, {"ann", "bob", "cy"}),
        ("eve,dan\nann,bob\nbob,cy\n", False, {"eve", "dan", "ann", "bob", "cy"}),
    ],
)
def test_a_header_is_no_edge_and_an_edge_no_header(tmp_path, text, header, nodes):
    (tmp_path / "a.txt").write_text(text)
    assert set(encode(Walks(tmp_path / "a.txt", header=header)).words()) == nodes


def test_a_row_without_both_ends_is_counted(tmp_path):
    (tmp_path / "a.csv").write_text("a,,1\na,b,1\n,c,\n")
    corpus = encode(Walks(tmp_path / "a.csv", weight=True))
    assert (set(corpus.words()), corpus.empty_rows) == ({"a", "b"}, 2)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no edges"),
        ("source,target\n", {}, "no edges"),
        ("1\n2\n", {}, "not a list of edges"),
        ("1 2\n2 3 4 5\n3 4\n", {}, "line 2"),
        ("0 1 0 1 1\n" * 5, {}, "each row must be one edge"),
        ("who,whom\nann,bob\nbob,cy\n", {}, "header=True"),
        ("1 2\n", {"weight": True}, "no column 2"),
        ("from to w\n1 2 3\n", {"weight": "cost"}, "no column 'cost'"),
        ("1 2 1\n2 3 -1\n", {"weight": True}, "'-1' in row 2"),
        ("1,2,1\n2,3,\n", {"weight": True}, "row 2"),
        ("1 2 1\n2 3 heavy\n", {"weight": True}, "'heavy' in row 2"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, options, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(CorpusError, match=message):
        list(Walks(tmp_path / "a.txt", **options))


@pytest.mark.parametrize(
    "options", [{"count": 0}, {"length": 1}, {"p": 0}, {"q": np.nan}, {"source": "a"}, {"directed": "no"}]
)
def test_bad_arguments_are_refused_before_reading(options):
    with pytest.raises(ParameterError, match=next(iter(options))):
        Walks(PAIRS, **options)


def test_what_is_no_list_of_pairs_is_refused():
    with pytest.raises(UsageError, match=r"edges\.T"):
        Walks(np.zeros((2, 9), int))
    with pytest.raises(CorpusError, match="one length"):
        list(Walks([(1, 2), (1, 2, 3)]))
