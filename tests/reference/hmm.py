"""Hidden Markov models by enumeration of paths, and by the textbook recursions in logarithms."""

import itertools

import numpy as np
from scipy.special import logsumexp


def log(probabilities):
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def path_score(start, transitions, log_likelihoods, path):
    path = np.asarray(path)
    moves = log(transitions)[path[:-1], path[1:]].sum()
    return log(start)[path[0]] + moves + log_likelihoods[np.arange(len(path)), path].sum()


def all_paths(start, transitions, log_likelihoods):
    """Every path, and the log-probability of each together with the observations."""
    n_steps, n_states = log_likelihoods.shape
    paths = np.array(list(itertools.product(range(n_states), repeat=n_steps)))
    return paths, np.array([path_score(start, transitions, log_likelihoods, p) for p in paths])


def forward(start, transitions, log_likelihoods, add=np.logaddexp):
    alpha, moves = np.array(log_likelihoods, np.longdouble), log(transitions)
    alpha[0] += log(start)
    for t in range(1, len(alpha)):
        alpha[t] += add.reduce(alpha[t - 1][:, None] + moves)
    return alpha


def best_score(start, transitions, log_likelihoods):
    return float(forward(start, transitions, log_likelihoods, np.maximum)[-1].max())


def forward_backward(start, transitions, log_likelihoods):
    """The log-likelihood, the posteriors, and the expected count of each transition."""
    alpha, moves = forward(start, transitions, log_likelihoods), log(transitions)
    total, beta = logsumexp(alpha[-1]), np.zeros_like(alpha)
    counts = np.zeros_like(moves)
    for t in reversed(range(len(alpha) - 1)):
        ahead = moves + log_likelihoods[t + 1] + beta[t + 1]
        beta[t] = np.logaddexp.reduce(ahead, axis=1)
        counts += np.exp(alpha[t][:, None] + ahead - total)
    return float(total), np.exp(alpha + beta - total).astype(float), counts
