"""Draws docs/perplexity.svg: the comparison of Blei, Ng and Jordan (2003, figure 9) on AP."""

from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.corpora import split
from benchmarks.measuring import heading, row
from latens.topics import LDA, PLSA, MixtureOfUnigrams, Unigram

TOPICS = [2, 5, 10, 20, 50, 100, 200]
MODELS = {
    "Unigram": lambda n_topics: Unigram(),
    "Mixture of unigrams": lambda n_topics: MixtureOfUnigrams(n_topics, random_state=0),
    "PLSA": lambda n_topics: PLSA(n_topics, random_state=0),
    "LDA, variational": lambda n_topics: LDA(n_topics, method="variational", random_state=0),
    "LDA, CVB0": lambda n_topics: LDA(n_topics, random_state=0),
}

train, test = split("AP")
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "latens"})
figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
heading("Held-out perplexity on AP", "K", *TOPICS)
for (name, model), marker in zip(MODELS.items(), ".s^Do", strict=True):
    perplexities = [model(n_topics).fit(train).perplexity(test) for n_topics in TOPICS]
    row(name, *(f"{perplexity:.0f}" for perplexity in perplexities))
    axes.plot(TOPICS, perplexities, marker=marker, label=name)
axes.set(xscale="log", xlabel="Topics", ylabel="Held-out perplexity (lower is better)")
axes.set_xticks(TOPICS, map(str, TOPICS))
axes.minorticks_off()
axes.legend(loc="lower left")
figure.savefig(Path(__file__).parents[1] / "docs" / "perplexity.svg", metadata={"Date": None})
