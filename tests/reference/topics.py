"""The topic kernels as the textbooks write them: dense, in float64, and slow."""

import itertools

import numpy as np
from scipy.special import digamma, gammaln, logsumexp, softmax, xlogy


def normalised(weights, axis):
    totals = weights.sum(axis=axis, keepdims=True)
    return weights / np.where(totals > 0, totals, 1)


def plsa_generative(counts, doc_topic, topic_word, iterations):
    """EM on P(z|d) and P(w|z). Returns P(d, w)."""
    for _ in range(iterations):
        expected = counts[:, None] * normalised(doc_topic[:, :, None] * topic_word, axis=1)
        doc_topic = normalised(expected.sum(axis=2), axis=1)
        topic_word = normalised(expected.sum(axis=0), axis=1)
    return normalised(counts.sum(axis=1), axis=0)[:, None] * (doc_topic @ topic_word)


def plsa_cooccurrence(counts, topic_prob, topic_doc, topic_word, iterations):
    """EM on P(z), P(d|z) and P(w|z). Returns P(d, w)."""
    for _ in range(iterations):
        joint = np.einsum("z,zd,zw->zdw", topic_prob, topic_doc, topic_word)
        expected = counts * normalised(joint, axis=0)
        topic_prob = normalised(expected.sum(axis=(1, 2)), axis=0)
        topic_doc = normalised(expected.sum(axis=2), axis=1)
        topic_word = normalised(expected.sum(axis=1), axis=1)
    return np.einsum("z,zd,zw->dw", topic_prob, topic_doc, topic_word)


def log_likelihood(counts, doc_topic, topic_word):
    return xlogy(counts, doc_topic @ topic_word).sum()


def cvb0(counts, doc_topic, topic_word, alpha, eta, sweeps, stateless=False):
    """Returns the topic counts of the documents and of the words, and the last objective.

    `eta` has one row a word.
    """
    shares = normalised(doc_topic[:, None] * topic_word.T, axis=2)

    def totals():
        return np.einsum("dw,dwz->dz", counts, shares), np.einsum("dw,dwz->wz", counts, shares)

    for _ in range(sweeps):
        documents, words = totals()
        sizes = (words + eta).sum(axis=0)
        objective = 0
        for d, w in zip(*counts.nonzero(), strict=True):
            if stateless:
                old = normalised((documents[d] + alpha) * (words[w] + eta[w]) / sizes, axis=0)
            else:
                old, (documents, words) = shares[d, w], totals()
            own = min(counts[d, w], 1) * old
            in_word = np.maximum(words[w] + eta[w] - own, eta.min()) / sizes
            weights = (np.maximum(documents[d] - own, 0) + alpha) * in_word
            shares[d, w] = weights / weights.sum()
            rest = counts[d].sum() - np.average(np.minimum(counts[d], 1), weights=counts[d])
            objective += counts[d, w] * np.log(weights.sum() / (rest + alpha.sum()))
    return *totals(), objective


def prior_draws(counts, prior):
    repeats = prior * (digamma(np.maximum(counts, 1) + prior) - digamma(1 + prior))
    return (np.minimum(counts, 1) + repeats).sum(axis=0)


def fold_in(document, topic_word, alpha, start):
    """EM, with each step begun a little beyond where the last one ended."""
    ahead = shares = np.maximum(start, 0.1 / len(start))
    for step in range(200):
        expected = normalised(ahead[:, None] * np.maximum(topic_word, 1e-15), axis=0) @ document
        shares, previous = normalised(expected + alpha, axis=0), shares
        if np.abs(shares - ahead).max() < 2e-4:
            break
        ahead = np.maximum(shares + 0.6 * (step > 0) * (shares - previous), shares / 2)
    return shares


def expected_logs(parameters):
    return digamma(parameters) - digamma(parameters.sum(axis=-1, keepdims=True))


def log_beta(parameters):
    return gammaln(parameters).sum(axis=-1) - gammaln(parameters.sum(axis=-1))


def negative_divergence(posterior, prior):
    """-KL between Dirichlets, summed over rows."""
    prior = np.broadcast_to(prior, posterior.shape)
    return ((prior - posterior) * expected_logs(posterior)).sum() + (
        log_beta(posterior) - log_beta(prior)
    ).sum()


def variational_bound(counts, gamma, lambda_, alpha, eta):
    smoothed = np.any(eta)
    word_logs = expected_logs(lambda_) if smoothed else np.log(normalised(lambda_, axis=1))
    tokens = (counts * logsumexp(expected_logs(gamma)[:, :, None] + word_logs, axis=1)).sum()
    return (
        tokens
        + negative_divergence(gamma, alpha)
        + (negative_divergence(lambda_, eta) if smoothed else 0)
    )


def exact_log_likelihood(counts, alpha, eta=None, topic_word=None):
    """Sums over every assignment of topics to tokens. β is `topic_word`, or is integrated out."""
    documents, words = np.repeat(counts.nonzero(), counts[counts > 0].astype(int), axis=1)
    terms = []
    for topics in itertools.product(range(len(alpha)), repeat=len(words)):
        by_document = np.zeros((len(counts), len(alpha)))
        by_topic = np.zeros((len(alpha), counts.shape[1]))
        np.add.at(by_document, (documents, topics), 1)
        np.add.at(by_topic, (topics, words), 1)
        if eta:
            emission = (log_beta(by_topic + eta) - log_beta(0 * by_topic + eta)).sum()
        else:
            emission = xlogy(by_topic, topic_word).sum()
        terms.append((log_beta(by_document + alpha) - log_beta(alpha)).sum() + emission)
    return logsumexp(terms)


def mixture(counts, weights, topic_word, eta, iterations):
    """Returns P(z), P(w|z), P(z|d) and the log-likelihood plus the log prior."""
    for _ in range(iterations):
        doc_topic = softmax(counts @ np.log(topic_word.T) + np.log(weights), axis=1)
        weights, topic_word = doc_topic.mean(axis=0), normalised(doc_topic.T @ counts + eta, axis=1)
    scores = counts @ np.log(topic_word.T) + np.log(weights)
    objective = logsumexp(scores, axis=1).sum() + eta * np.log(topic_word).sum()
    return weights, topic_word, softmax(scores, axis=1), objective
