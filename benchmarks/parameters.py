"""What each parameter does to quality, on a tenth of wiki-en.txt."""

from benchmarks.quality import mean_quality, our_models, wikipedia

HEADER = ["change", "analogies / MEN / pair mean"]
CHANGES = [
    {},
    {"adaptive": False},
    *({"vector_size": size} for size in (50, 300)),
    *({"window": window} for window in (2, 10)),
    {"negative": 15},
    {"min_count": 2},
    {"alpha": 0.05},
    {"epochs": 30},
    {"sg": 1},
    {"add_outputs": True, "balance_outputs": True},
    {"position_weights": True},
]


def run(data, scratch):
    corpus = wikipedia(data, scratch, 10)
    return [
        [
            ", ".join(f"`{key}={value}`" for key, value in change.items()) or "defaults",
            mean_quality(our_models(corpus, scratch, change, seeds=[1]), data),
        ]
        for change in CHANGES
    ]
