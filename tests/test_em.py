import pytest

from latens._em import Schedule, run_em


class Scripted:
    """Each start plays back a list of objectives."""

    def __init__(self, *scripts):
        self.scripts = iter(scripts)

    def start(self):
        self.script, self.step = next(self.scripts), 0

    def expect(self):
        return self.script[self.step]

    def maximise(self):
        self.step += 1

    def parameters(self):
        return self.script[self.step]


def run(*scripts, tol=1e-3, progress=None):
    schedule = Schedule(max_iter=len(scripts[0]) - 1, tol=tol, n_init=len(scripts))
    return run_em(Scripted(*scripts), schedule, label="Fitting", progress=progress)


def test_the_best_start_wins():
    fit = run([-9, -8, -7], [-9, -5, -4], [-9, -3, -6])
    assert (fit.parameters, fit.history, fit.converged) == (-4, [-5, -4], False)


def test_it_stops_after_three_quiet_iterations():
    fit = run([-9, -5, -5, -5, -5, -1, -1])
    assert (fit.history, fit.converged) == ([-5] * 4, True)


@pytest.mark.parametrize(
    "script",
    [[-9, -8.9999, -8.9997, -8.999, -8, -5], [-9, -5, -5, -6, -7, -8]],
    ids=["leaving a saddle", "a turning point"],
)
def test_a_lull_is_not_convergence(script):
    assert run(script).history == script[1:]


def test_the_bar_shows_only_if_asked_or_on_a_terminal(capsys):
    run([-9, -5, -4])
    assert capsys.readouterr() == ("", "")
    run([-9, -5, -4], progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "Fitting" in err
    assert "iteration 2" in err
