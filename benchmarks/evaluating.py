"""Evaluation and document features beside gensim, and the frame times of the plotted page."""

import shutil

import numpy as np

from benchmarks.harness import Row, run_cli, run_python

# Both libraries work on the same vectors in one process. A job fails unless their results agree.
SETUP = """
import itertools, json, sys, time
import gensim, numpy as np, wordkiln
ours = wordkiln.KeyedVectors.load(sys.argv[1])
theirs = gensim.models.KeyedVectors(ours.vector_size)
theirs.add_vectors(ours.index_to_key, ours.vectors.copy())
rows = {}

def compare(work, jobs, tolerance, turns=3):
    times, results = ([], []), [None, None]
    for _ in range(turns):
        for side, job in enumerate(jobs):
            start = time.perf_counter()
            results[side] = job()
            times[side].append(time.perf_counter() - start)
    np.testing.assert_allclose(*results, rtol=0, atol=tolerance, err_msg=work)
    rows[work] = np.median(times, axis=1).tolist()
"""

SCORES = """
analogies, pairs = f"{sys.argv[2]}/eval/questions-words.txt", f"{sys.argv[2]}/eval/EN-MEN-TR-3k.txt"
# float32 rounding may turn a near tie, which is one question of some 17,000.
compare("Google analogies", [lambda wv=wv: wv.evaluate_word_analogies(analogies)[0] for wv in (ours, theirs)],
        1e-4, turns=1)
compare("3,000 word pairs", [lambda wv=wv: wv.evaluate_word_pairs(pairs)[1][0] for wv in (ours, theirs)],
        1e-5)
print(json.dumps(rows))
"""

FEATURES = """
from wordkiln.documents import id_matrix
from wordkiln.sklearn import Word2VecVectorizer
with open(f"{sys.argv[2]}/wiki-en.txt", encoding="utf-8") as file:
    texts = list(itertools.islice(file, 20_000))
vectorizer = Word2VecVectorizer(ours).fit(texts)
index = ours.embedding_matrix()[0]

def their_means():
    return [theirs.get_mean_vector(text.split(), pre_normalize=False) for text in texts]

def their_ids():
    ids = np.zeros((len(texts), 200), np.int32)
    for row, text in zip(ids, texts):
        words = text.split()[:200]
        row[: len(words)] = [index.get(word, 0) for word in words]
    return ids

compare("mean vectors of 20,000 paragraphs", [lambda: vectorizer.transform(texts), their_means], 1e-4, 1)
compare("id matrix of 20,000 paragraphs", [lambda: id_matrix(texts, index, 200), their_ids], 0)
print(json.dumps(rows))
"""

# Zooms in and out, one step a frame. Reading a pixel makes the browser paint, so that painting is counted.
FRAMES = """async () => {
  const times = [];
  for (let step = 0; step < 240; step++) {
    await new Promise(requestAnimationFrame);
    view.zoom = 1.03 ** (60 - Math.abs(60 - (step % 120)));
    const start = performance.now();
    draw();
    context.getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
  }
  return times;
}"""


def scores(model, data):
    return [Row(work, *times) for work, times in run_python(SETUP + SCORES, model, data).result.items()]


def features(model, data):
    means, ids = run_python(SETUP + FEATURES, model, data).result.items()
    return [Row(means[0], *means[1]), Row(ids[0], *ids[1], against="a Python loop")]


def frames(page_file):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_context(offline=True).new_page()
        page.goto(page_file.resolve().as_uri())
        slow = np.percentile(page.evaluate(FRAMES), 95)
    return [Row("a frame of the page, 10,000 words, 95th percentile", slow, 1000 / 60, "ms", "60 a second")]


def run(data, scratch):
    model, page_file = scratch / "wiki.kiln", scratch / "words.html"
    run_cli("train", data / "wiki-en.txt", "-o", model)
    rows = scores(model, data) + features(model, data)
    if shutil.which("chromium"):
        run_cli("plot", model, "-o", page_file)
        rows += frames(page_file)
    return rows
