"""Four jobs in latens, hmmlearn and dynamax. Each returns a number that all must agree on."""

import copy
import functools

import numpy as np

JOBS = "score", "Viterbi", "posteriors", "EM"
EM_ITERATIONS = 4


def with_parameters(model, parameters):
    for name, value in parameters.items():
        setattr(model, name, value.copy())
    return model


def estimator_jobs(model, X, lengths):
    """For latens and hmmlearn, which have the same interface."""
    return {
        "score": lambda: model.score(X, lengths),
        "Viterbi": lambda: model.decode(X, lengths)[0],
        "posteriors": lambda: model.predict_proba(X, lengths)[-1, 0],
        "EM": lambda: copy.deepcopy(model).fit(X, lengths).transmat_[0, 0],
    }


def dynamax_jobs(parameters, sequences):
    """Compiled on the first call, with the data already on the device. EM is a step at a time."""
    import jax
    import jax.numpy as jnp
    from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother

    jax.config.update("jax_enable_x64", True)
    is_categorical = "emissionprob_" in parameters
    start, data = jax.tree.map(jnp.asarray, parameters), jnp.asarray(sequences)

    def log_likelihoods(p, x):
        if is_categorical:
            return jnp.log(p["emissionprob_"]).T[x[:, 0]]
        squares = (x[:, None] - p["means_"]) ** 2 / p["covars_"]
        return -0.5 * (squares + jnp.log(2 * jnp.pi * p["covars_"])).sum(axis=2)

    def each(function, p, data):
        def one(x):
            return function(p["startprob_"], p["transmat_"], log_likelihoods(p, x))

        if len(data) == 1:
            return jax.tree.map(lambda value: value[None], one(data[0]))
        return jax.vmap(one)(data)

    @jax.jit
    def em_step(p, data):
        smoothed = each(hmm_smoother, p, data)
        weights = smoothed.smoothed_probs.reshape(-1, len(p["startprob_"]))
        x, totals = data.reshape(len(weights), -1), weights.sum(axis=0)[:, None]
        moves = smoothed.trans_probs.sum(axis=0)
        new = {
            "startprob_": smoothed.initial_probs.mean(axis=0),
            "transmat_": moves / moves.sum(axis=1, keepdims=True),
        }
        if is_categorical:
            counts = jnp.zeros(p["emissionprob_"].T.shape).at[x[:, 0]].add(weights)
            return {**new, "emissionprob_": counts.T / totals}
        means = weights.T @ x / totals
        return {**new, "means_": means, "covars_": weights.T @ x**2 / totals - means**2}

    score = jax.jit(lambda p, data: each(hmm_filter, p, data).marginal_loglik.sum())
    viterbi = jax.jit(functools.partial(each, hmm_posterior_mode))
    posteriors = jax.jit(lambda p, data: each(hmm_smoother, p, data).smoothed_probs)

    def em():
        p = functools.reduce(em_step, [data] * EM_ITERATIONS, start)
        return np.asarray(p["transmat_"])[0, 0]

    def path():
        # It reports no probability, so there is nothing to compare.
        viterbi(start, data).block_until_ready()

    return {
        "score": lambda: float(score(start, data)),
        "Viterbi": path,
        "posteriors": lambda: np.asarray(posteriors(start, data))[-1, -1, 0],
        "EM": em,
    }
