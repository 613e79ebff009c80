import itertools
import sys
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from matplotlib import font_manager, image, rc_context

from wordkiln.cli import main
from wordkiln.errors import LimitError, MissingExtraError, ParameterError, UnknownWordError
from wordkiln.plot import figure, plot
from wordkiln.plot.chart import make_chart
from wordkiln.plot.fonts import MissingFontError

WORDS = [f"{'word'[: 1 + n % 4] * (1 + n % 3)}{n}" for n in range(1200)]
# matplotlib warns of a missing glyph. Its older versions also call names that pyparsing has deprecated.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:.* deprecated - use :UserWarning")


def labels(picture):
    return [text.get_text() for text in picture.axes[0].texts]


@pytest.mark.parametrize("method", ["tsne", "pca"])
def test_labels_neither_overlap_nor_leave_the_picture(make_vectors, method):
    wv = make_vectors(WORDS[:120])
    wv.vectors[40:] = wv.vectors[40]  # Eighty words in one spot.
    picture = figure(wv, method=method)
    assert labels(picture) == WORDS[:120]
    boxes = [text.get_window_extent() for text in picture.axes[0].texts]
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    assert all(picture.bbox.contains(*box.p0) and picture.bbox.contains(*box.p1) for box in boxes)


def test_chosen_words_come_with_their_neighbours(make_vectors):
    wv = make_vectors(WORDS)
    expected = {WORDS[5], WORDS[9]} | {key for n in (5, 9) for key, _ in wv.most_similar(WORDS[n], topn=4)}
    assert sorted(labels(figure(wv, [WORDS[5], WORDS[9]], topn=4, method="pca"))) == sorted(expected)
    assert labels(figure(wv, WORDS[5], topn=0)) == [WORDS[5]]


@pytest.mark.parametrize("method", ["tsne", "pca"])
def test_similar_words_lie_together(make_vectors, method):
    wv = make_vectors(WORDS[:30])
    topics = np.arange(30) % 3
    wv.vectors += 12 * np.eye(16, dtype=np.float32)[topics]
    points = make_chart(wv, [], 0, 30, 30, method, 1).points
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1:6]
    assert (topics[nearest] == topics[:, None]).all()


def test_dollars_stay_text_whatever_the_users_style(make_vectors, tmp_path):
    wv = make_vectors(["$x$", "x", r"$\nosuchcommand{$", "bell\x07", "\U0010fffd"])
    with rc_context({"text.usetex": True}):
        picture = figure(wv, title="$^$")
        plot(wv, tmp_path / "words.png", title="$^$")
    dollars, bare = (text.get_window_extent().width for text in picture.axes[0].texts[:2])
    assert dollars > 2.5 * bare
    assert labels(picture)[3:] == [r"bell\x07", r"\U0010fffd", "$^$"]
    assert image.imread(tmp_path / "words.png").std() > 0


def test_svg_is_well_formed_repeatable_and_holds_no_markup_of_the_words(make_vectors, tmp_path):
    wv = make_vectors(["--><script>x</script>", "</script><b>", "a&b", "\x00", 7])
    for name in ("one.svg", "two.SVG"):
        plot(wv, tmp_path / name)
    tags = {element.tag.partition("}")[2] for element in ElementTree.parse(tmp_path / "one.svg").iter()}
    assert "path" in tags and not tags & {"script", "b"}
    assert (tmp_path / "one.svg").read_bytes() == (tmp_path / "two.SVG").read_bytes()


@pytest.fixture
def stale_font_list(monkeypatch):
    """matplotlib's list as it is when made before any font was installed."""
    manager = font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", [font for font in manager.ttflist if "mpl-data" in font.fname])


def test_chinese_is_drawn_with_a_newly_installed_font(make_vectors, unavailable, stale_font_list):
    try:
        picture = figure(make_vectors(["北京", "上海"]))
    except MissingFontError:
        unavailable("No Chinese font is installed (fonts-wqy-microhei or fonts-noto-cjk).")
    assert labels(picture) == ["北京", "上海"]
    picture.canvas.draw()


def test_without_a_font_the_message_names_one(make_vectors, monkeypatch, tmp_path, stale_font_list):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.raises(MissingFontError, match=r"北京.*fonts-noto-cjk"):
        plot(make_vectors(["city", "北京"]), tmp_path / "words.png")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("words", "size"), [(1, 4), (2, 4), (9, 1), (9, 2)])
@pytest.mark.parametrize("scale", [0, 1])
def test_tiny_and_zero_vectors(make_vectors, words, size, scale):
    wv = make_vectors(WORDS[:words], size)
    wv.vectors *= scale
    points = make_chart(wv, [], 0, 10, 10, "tsne", 1).points
    assert points.shape == (words, 2) and (abs(points - 0.5) <= 0.5 + 1e-9).all()


@pytest.mark.parametrize(
    ("name", "options", "error"),
    [
        ("x.jpg", {}, ParameterError),
        ("x.png", {"count": 1001}, LimitError),
        ("x.png", {"count": -1}, ParameterError),
        ("x.png", {"method": "umap"}, ParameterError),
        ("x.html", {"words": ["absent"]}, UnknownWordError),
        ("x.png", {"words": ["absent"], "topn": 0}, UnknownWordError),
    ],
)
def test_bad_requests_write_nothing(make_vectors, tmp_path, name, options, error):
    with pytest.raises(error):
        plot(make_vectors(WORDS), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("module", "name"), [("matplotlib", "x.png"), ("sklearn", "x.html")])
def test_missing_extra_says_what_to_install(make_vectors, monkeypatch, tmp_path, module, name):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=r"\[plot\]"):
        plot(make_vectors(WORDS[:3]), tmp_path / name)


@pytest.mark.parametrize("keys", [WORDS[:50], list(range(50, 0, -1))], ids=["words", "integers"])
def test_command_draws_what_python_draws(make_vectors, tmp_path, keys):
    wv = make_vectors(keys)
    wv.save(tmp_path / "model.kiln")
    plot(wv, tmp_path / "python.svg", keys[:2], topn=2, title="Two")
    arguments = [str(tmp_path / "model.kiln"), *map(str, keys[:2]), "--topn", "2", "--title", "Two"]
    with pytest.raises(SystemExit, match="0"):
        main(["plot", *arguments, "-o", str(tmp_path / "command.svg")])
    assert (tmp_path / "command.svg").read_bytes() == (tmp_path / "python.svg").read_bytes()


def test_command_replaces_only_a_plot_unless_forced(make_vectors, tmp_path):
    make_vectors(WORDS[:5]).save(tmp_path / "model.kiln")
    output = tmp_path / "notes.html"
    output.write_text("My notes")
    arguments = ["plot", str(tmp_path / "model.kiln"), "-o", str(output)]
    with pytest.raises(SystemExit, match="1"):
        main(arguments)
    assert output.read_text() == "My notes"
    for flags in (["--force"], []):
        with pytest.raises(SystemExit, match="0"):
            main([*arguments, *flags])
    assert WORDS[4] in output.read_text(encoding="utf-8")
