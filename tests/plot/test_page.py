import itertools
import math
import shlex
import shutil

import pytest
from playwright.sync_api import sync_playwright

from wordkiln.cli import main
from wordkiln.plot import explorer, plot

AWKWARD = ["</script><b>", "<img src=x>", "<!--<script>", "__proto__", "$script", "北京", "Paris", "\ud800"]
FAMILY = "👨‍👩‍👧"
LONG = "x" * 30 + FAMILY + "😀😀"
NAMED = [*AWKWARD, "guitar", "bass", "king", "man", "woman", "e-mail", "c++", "a&b=#%", LONG]
WORDS = [*NAMED, *(f"word{n}" for n in range(3000)), "saxophone"]
ON_PAGE = len(WORDS) - 1
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
RECORD_LABELS = """
const { fillText, putImageData } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
  putImageData(...dots) { window.drawn = []; putImageData.apply(this, dots); },
  fillText(text, x, y) {
    drawn.push([text, x, y, this.measureText(text).width, this.fillStyle]);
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
    """The words on the page."""
    wv = make_vectors(WORDS[:ON_PAGE])
    wv["bass"] = wv["guitar"] + 0.1
    return wv


@pytest.fixture(scope="module")
def page_file(wv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    model = wv.vectors_for_all(wv.index_to_key)
    model["saxophone"] = -wv["word7"]
    model.save(folder / "my model.kiln")
    options = {"count": ON_PAGE, "method": "pca", "title": "</title><b>$data"}
    plot(model, folder / "words.html", ["word7"], source=folder / "my model.kiln", **options)
    return folder / "words.html"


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
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.goto(page_file.as_uri())
    yield tab
    assert all(str(event).startswith("file:") and ".html" in event for event in events), events


def search(page, word):
    page.fill("#query", word)
    page.press("#query", "Enter")


def listed(page):
    return page.locator("#results .word").all_text_contents()


def status(page):
    return page.text_content("#status")


def next_frame(page):
    return page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(() => done(drawn))))")


def drawn(page):
    """The labels of the next frame, as {text: (x, y, width)}."""
    return {text: place for text, *place, _ in next_frame(page)}


def dots(page, words):
    script = "words => words.map(find).map(row => [screenX(row), screenY(row)])"
    return page.evaluate(script, list(words))


def run(*arguments):
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, arguments)))


def assert_lists(page, expected):
    assert listed(page) == [word for word, _ in expected]
    shown = list(map(float, page.locator("#results .similarity").all_text_contents()))
    assert shown == pytest.approx([similarity for _, similarity in expected], abs=6e-4)


def test_page_opens_at_the_chosen_word_and_finds_others(page, wv):
    assert_lists(page, wv.most_similar("word7", topn=15))
    search(page, " paris ")
    assert_lists(page, wv.most_similar("Paris", topn=15))
    nearest = listed(page)[0]
    page.click("#results button")
    assert_lists(page, wv.most_similar(nearest, topn=15))


def test_typing_completes_and_an_unknown_word_says_so(page):
    page.fill("#query", "word298")
    assert listed(page) == ["word298"] + [f"word298{n}" for n in range(10)]
    search(page, "constructor")
    assert "not among" in status(page) and not listed(page)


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
        assert status(page) == f"Nearest to {word}"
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
    assert status(page) == "Nearest to word7"  # A drag is no click.

    page.mouse.click(left + x + 5, y)
    assert status(page) == f"Nearest to {word}"
    page.click("#reset")
    assert drawn(page)[word][:2] == pytest.approx(overview[word][:2], abs=5)


def test_the_address_holds_the_question(page, wv):
    search(page, "guitar")
    page.click("#results button:has-text('bass')")
    page.reload()
    assert_lists(page, wv.most_similar("bass", topn=15))
    page.go_back()
    assert status(page) == "Nearest to guitar" and page.input_value("#query") == "guitar"
    page.go_back()
    assert status(page) == "Nearest to word7"

    search(page, "北京 - c++ + a&b=#%")
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    assert_lists(page, wv.most_similar(["北京", "a&b=#%"], ["c++"], topn=15))


def test_plus_closes_in_on_the_word(page):
    search(page, "guitar")
    before = math.dist(*dots(page, ["guitar", "bass"]))
    for _ in range(4):
        page.click("#zoom-in")
        assert "guitar" in drawn(page)
    assert math.dist(*dots(page, ["guitar", "bass"])) == pytest.approx(16 * before)


def test_the_keyboard_alone_is_enough(page):
    page.keyboard.press("/")
    page.keyboard.type("word29")
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert status(page) == "Nearest to word290"
    second = listed(page)[1]
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert status(page) == f"Nearest to {second}"

    [(x, y)] = dots(page, [second])
    for key in ("Escape", "ArrowLeft", "ArrowUp", "+"):
        page.keyboard.press(key)
    assert dots(page, [second]) == [pytest.approx([x + 60, y + 60])]
    page.keyboard.press("Enter")
    assert status(page) != f"Nearest to {second}" and len(listed(page)) == 15


def test_a_misspelt_word_gets_suggestions(page):
    search(page, "gutiar")
    assert "Did you mean" in status(page) and listed(page) == ["guitar"]
    page.click("#results button")
    assert status(page) == "Nearest to guitar" and page.is_hidden("#advice")


def test_a_word_that_is_left_off_gets_a_command_that_works(page, page_file, monkeypatch):
    search(page, "saxophone")
    assert "Did you mean" not in status(page)
    program, *arguments = shlex.split(page.inner_text("#command"))
    assert program == "wordkiln"
    monkeypatch.chdir(page_file.parent)
    run(*arguments, "--method", "pca")
    page.goto(page_file.with_name(arguments[-1]).as_uri())
    assert status(page) == "Nearest to saxophone"
    search(page, "oboe")  # This page has the whole model.
    assert "the model's words" in status(page) and page.is_hidden("#advice")


@pytest.mark.parametrize(("width", "height"), [(390, 720), (720, 390), (640, 360)])
def test_results_are_in_view_on_a_phone(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.locator("#legend").scroll_into_view_if_needed()
    page.click("#example")
    search(page, "guitar")
    panel, canvas = (page.locator(name).bounding_box() for name in ("aside", "#map"))
    rows = page.eval_on_selector_all("#query, #results li", "all => all.map(e => e.getBoundingClientRect())")
    assert len(rows) == 16
    assert all(panel["y"] <= row["top"] and row["bottom"] <= panel["y"] + panel["height"] for row in rows)
    assert min(canvas["width"], canvas["height"]) > 250 and "guitar" in drawn(page)


def test_a_sum_can_be_typed(page, wv):
    for text in ("king - man + woman", "King-man+woman", "king − man ＋woman"):
        search(page, "guitar")
        search(page, text)
        assert_lists(page, wv.most_similar(["king", "woman"], ["man"], topn=15))
    search(page, "e-mail")
    assert status(page) == "Nearest to e-mail"
    search(page, "king-man")
    assert "“king-man” is not among" in status(page)


def test_a_suggestion_mends_the_analogy(page, wv):
    for field, word in zip("abc", ["man", "knig", "woman"], strict=True):
        page.fill(f"#{field}", word)
    page.click("#analogy button")
    page.click("#results button:has-text('king')")
    assert_lists(page, wv.most_similar(["king", "woman"], ["man"], topn=15))
    assert page.input_value("#b") == "king"


def test_results_stay_when_the_map_is_clicked_or_reset(page, wv):
    search(page, "guitar")
    page.click("#reset")
    assert next_frame(page) and page.evaluate("wordAt(3, 3)") is None
    page.click("#map", position={"x": 3, "y": 3})
    assert_lists(page, wv.most_similar("guitar", topn=15))
    assert "guitar" in drawn(page)


def test_the_page_explains_itself(page, page_file):
    text = page.inner_text("aside")
    assert "my model.kiln" in text and f"{ON_PAGE:,} of {len(WORDS):,} words, 16 dimensions" in text
    assert all(phrase in text for phrase in ("lie near", "PCA", "cosine similarity", "Each colour"))
    assert page.locator("#legend li").count() == 10
    assert page.text_content("#example") == "king − man + woman"
    assert page_file.parent.name not in page_file.read_text()


def test_examples_are_in_the_pages_language(page, make_vectors, tmp_path):
    chinese = [chr(0x4E00 + n) * 2 for n in range(60)]
    plot(make_vectors([*chinese, "man", "king", "woman"]), tmp_path / "zh.html", method="pca")
    page.goto((tmp_path / "zh.html").as_uri())
    examples = {page.get_attribute(f"#{field}", "placeholder") for field in "abc"}
    assert len(examples) == 3 and examples <= set(chinese)
    page.click("#example")
    assert len(listed(page)) == 15


def test_every_chosen_word_is_marked(page, page_file, tmp_path):
    chosen = ["word2900", "word2901", "word2902"]
    run("plot", page_file.with_name("my model.kiln"), *chosen, "-o", tmp_path / "3.html", "--method", "pca")
    page.goto((tmp_path / "3.html").as_uri())
    assert {text for text, *_, ink in next_frame(page) if ink == "#ffffff"} == set(chosen)
    assert page.locator("#chosen button").all_text_contents() == chosen


def contrast_on_white(colour):
    channels = [int(colour[start : start + 2], 16) / 255 for start in (1, 3, 5)]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)


@pytest.mark.parametrize("question", ["", "guitar"])
def test_labels_are_legible_beside_their_dots_and_clear_of_the_buttons(page, question):
    search(page, question)
    page.click("#reset")
    page.click("#zoom-in")
    page.evaluate("Object.assign(view, {x: 0.45, y: 0.55, zoom: 4}), redraw()")
    labels = [label for label in next_frame(page) if label[0] in WORDS and label[-1] != "#ffffff"]
    buttons, canvas = (page.locator(name).bounding_box() for name in ("nav", "#map"))
    assert len(labels) > 100
    for (_, x, y, width, ink), (dot_x, dot_y) in zip(
        labels, dots(page, (text for text, *_ in labels)), strict=True
    ):
        assert len(ink) == 7 and contrast_on_white(ink) >= 4.5
        assert x - 8 <= dot_x <= x + width + 8 and abs(y - dot_y) <= 13
        assert x + width <= buttons["x"] - canvas["x"] or y - 8 >= buttons["y"] + buttons["height"]


def test_a_long_label_is_cut_between_emoji(page):
    search(page, LONG)
    assert "x" * 30 + FAMILY + "…" in drawn(page)


def test_the_page_works_inside_a_notebook(page, wv, tmp_path):
    inline = explorer(wv, count=300, method="pca")._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{inline}", encoding="utf-8")
    page.goto((tmp_path / "notebook.html").as_uri())
    frame = page.frames[1]
    search(frame, "guitar")
    assert listed(frame)[0] == "bass" and page.locator("script").count() == 0


LONE_DOT = """() => {
  const row = rowsByColour[0][0];
  rowsByColour.forEach((rows) => rows.splice(0));
  rowsByColour[0].push(row);
  mark();
  Object.assign(view, { x: points[2 * row], y: points[2 * row + 1] });
  drawDots();
  const at = (x, y) =>
    [...context.getImageData(x * devicePixelRatio, y * devicePixelRatio, 1, 1).data];
  return [colours[0], at(width / 2, height / 2), at(width / 2 + 6, height / 2)];
}"""


@pytest.mark.parametrize("pixel_ratio", [1, 2])
def test_a_dot_is_its_colour_thinned_with_white(browser, page_file, pixel_ratio):
    with browser.new_context(offline=True, device_scale_factor=pixel_ratio) as screen:
        tab = screen.new_page()
        tab.add_init_script(RECORD_LABELS)
        tab.goto(page_file.as_uri())
        drawn(tab)
        colour, dot, beside = tab.evaluate(LONE_DOT)
    thinned = [0.4 * channel + 0.6 * 255 for channel in bytes.fromhex(colour[1:])]
    assert dot == pytest.approx([*thinned, 255], abs=1.5)
    assert beside == [255] * 4
