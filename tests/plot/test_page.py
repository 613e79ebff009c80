import itertools
import shutil

import pytest
from playwright.sync_api import sync_playwright

from wordkiln.plot import plot

AWKWARD = ["</script><b>", "<img src=x>", "<!--<script>", "__proto__", "$script", "北京", "Paris", "\ud800"]
WORDS = AWKWARD + [f"word{n}" for n in range(10_000 - len(AWKWARD))]
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
RECORD_LABELS = """
const { fillText, fillRect } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
  fillRect(x, y, ...size) { if (x === 0 && y === 0) window.drawn = []; fillRect.call(this, x, y, ...size); },
  fillText(text, x, y) {
    drawn.push([text, x, y, this.measureText(text).width]);
    fillText.call(this, text, x, y);
  },
});
"""


@pytest.fixture(scope="module")
def browser(unavailable):
    if not (chromium := shutil.which("chromium")):
        unavailable("chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def wv(make_vectors):
    return make_vectors(WORDS)


@pytest.fixture(scope="module")
def page_file(wv, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "words.html"
    plot(wv, path, ["word7"], method="pca", title="</title><b>$data")
    return path


@pytest.fixture(scope="module")
def tab(browser):
    tab = browser.new_context(offline=True).new_page()
    tab.add_init_script(RECORD_LABELS)
    return tab


@pytest.fixture
def page(tab, page_file):
    """The page, which must log nothing and ask for nothing but itself."""
    events = []
    for kind in ("pageerror", "console", "request"):
        tab.on(kind, lambda event: events.append(getattr(event, "url", event)))
    tab.goto(page_file.as_uri())
    yield tab
    assert events == [page_file.as_uri()]


def search(page, word):
    page.fill("#query", word)
    page.press("#query", "Enter")


def listed(page):
    return page.locator("#results .word").all_text_contents()


def drawn(page):
    """The labels of the next frame, as {text: (x, y, width)}."""
    labels = page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(() => done(drawn))))")
    return {text: place for text, *place in labels}


def assert_lists(page, expected):
    assert listed(page) == [word for word, _ in expected]
    shown = list(map(float, page.locator("#results .similarity").all_text_contents()))
    assert shown == pytest.approx([similarity for _, similarity in expected], abs=6e-4)


def test_page_opens_at_the_chosen_word_and_finds_others(page, wv):
    assert "10,000 of 10,000 words" in page.text_content("#scope")
    assert_lists(page, wv.most_similar("word7", topn=15))
    search(page, " paris ")
    assert_lists(page, wv.most_similar("Paris", topn=15))
    nearest = listed(page)[0]
    page.click("#results button")
    assert_lists(page, wv.most_similar(nearest, topn=15))


def test_typing_completes_and_an_unknown_word_says_so(page):
    page.fill("#query", "word998")
    assert listed(page) == ["word998"] + [f"word998{n}" for n in range(10)]
    search(page, "constructor")
    assert "not among" in page.text_content("#status") and not listed(page)


def test_analogy(page, wv):
    for field, word in zip("abc", ["word1", "word2", "北京"], strict=True):
        page.fill(f"#{field}", word)
    page.click("#analogy button")
    assert_lists(page, wv.most_similar(["word2", "北京"], ["word1"], topn=15))


def test_words_stay_text(page):
    assert page.title() == page.text_content("h1") == "</title><b>$data"
    for word in AWKWARD[:6]:
        page.fill("#query", word)
        assert listed(page) == [word]
        page.press("#query", "Enter")
        assert page.text_content("#status") == f"Nearest to {word}"
        assert word in drawn(page)
        assert page.locator("b, img").count() == 0 and page.locator("script").count() == 2


def test_zoom_drag_and_click(page):
    page.click("#reset")
    overview = drawn(page)
    assert 30 < len(overview) <= 300
    for (x1, y1, width1), (x2, y2, width2) in itertools.combinations(overview.values(), 2):
        assert abs(y1 - y2) >= 12 or x1 + width1 <= x2 or x2 + width2 <= x1

    word = AWKWARD[0]
    left = page.locator("#map").bounding_box()["x"]
    x, y, _ = overview[word]
    page.mouse.move(left + x - 5, y - 1)
    page.mouse.wheel(0, -700)
    page.wait_for_function("() => view.zoom > 2")
    closer = drawn(page)
    assert closer[word][:2] == pytest.approx([x, y], abs=5)  # What is under the pointer stays there.
    assert len(closer.keys() - overview.keys()) > 20

    page.mouse.down()
    page.mouse.move(left + x + 35, y + 29)
    page.mouse.up()
    x, y, _ = drawn(page)[word]
    assert [x, y] == pytest.approx([closer[word][0] + 40, closer[word][1] + 30], abs=1)
    assert page.text_content("#status") == ""

    page.mouse.click(left + x + 5, y)
    assert page.text_content("#status") == f"Nearest to {word}"
    page.click("#reset")
    assert drawn(page) == overview
