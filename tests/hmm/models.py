"""Random models for the tests."""

import numpy as np

from latens import hmm

KINDS = "spherical", "diag", "full", "tied"
FAMILIES = (
    "categorical",
    "poisson",
    "multinomial",
    *(f"{family} {kind}" for family in ("gaussian", "mixture") for kind in KINDS),
)
PARAMETERS = "startprob_", "transmat_", "emissionprob_", "lambdas_", "means_", "covars_", "weights_"


def model_of(cls, **parameters):
    """A model with these parameters, which a fit starts from."""
    settings = {name: parameters.pop(name) for name in list(parameters) if not name.endswith("_")}
    model = cls(len(parameters["startprob_"]), **{"init_params": "", **settings})
    for name, value in parameters.items():
        setattr(model, name, np.array(value))
    return model


def even(cls, **parameters):
    return model_of(cls, startprob_=[0.5, 0.5], transmat_=np.full((2, 2), 0.5), **parameters)


def random_model(family, n=3, seed=0, library=hmm, d=3, **settings):
    random = np.random.default_rng(seed)
    name, _, kind = family.partition(" ")
    settings |= {
        "startprob_": random.dirichlet(np.full(n, 3)),
        "transmat_": 0.6 * np.eye(n) + 0.4 * random.dirichlet(np.ones(n), n),
    }
    if name == "categorical":
        emissions = random.dirichlet(np.ones(6), n)
        return model_of(library.CategoricalHMM, emissionprob_=emissions, **settings)
    if name == "multinomial":
        emissions = random.dirichlet(np.ones(d + 1), n)
        return model_of(library.MultinomialHMM, emissionprob_=emissions, n_trials=7, **settings)
    if name == "poisson":
        rates = random.gamma(2, 3, (n, d)) * np.geomspace(1, 40, d)
        return model_of(library.PoissonHMM, lambdas_=rates, **settings)
    components = (n,) if name == "gaussian" else (n, 2)
    factors = random.normal(size=(*(components[:-1] if kind == "tied" else components), d, d))
    matrices = factors @ factors.mT / d + np.eye(d) / 2
    variances = matrices.diagonal(axis1=-2, axis2=-1)
    settings |= {
        "covariance_type": kind,
        "means_": random.normal(0, 2, (*components, d)),
        "covars_": {"spherical": variances[..., 0], "diag": variances}.get(kind, matrices),
    }
    if name == "gaussian":
        return model_of(library.GaussianHMM, **settings)
    return model_of(library.GMMHMM, n_mix=2, weights_=random.dirichlet([4, 4], n), **settings)


def parameters_of(model):
    return {name: np.array(getattr(model, name)) for name in PARAMETERS if hasattr(model, name)}


def assert_same_parameters(model, other, tolerance=0.0):
    ours, theirs = parameters_of(model), parameters_of(other)
    assert ours.keys() == theirs.keys()
    for name, value in ours.items():
        np.testing.assert_allclose(value, theirs[name], tolerance, tolerance, err_msg=name)
