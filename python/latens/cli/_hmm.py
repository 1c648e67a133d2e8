"""The commands that fit hidden Markov models and apply them."""

import time
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter

import latens
from latens.cli._options import AT_LEAST_ONE, Count, Flag, SeedOption, check_destination
from latens.cli._output import note

if TYPE_CHECKING:
    from latens.cli._series import Series

FASTA_SUFFIXES = {"fa", "fasta", "fas", "fna", "faa", "ffn", "frn"}

hmm = App(name="hmm", help="Fit hidden Markov models to sequences, and apply them.")


@Parameter(name="*", group="Reading the data")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """
    Parameters
    ----------
    column
        A column of observations: its name, or its position from 0. Repeat it for more.
    sequence_column
        The column that says which sequence each row belongs to.
    format
        The file's format, if its name does not tell.
    encoding
        The file's encoding, if it is detected wrongly.
    header
        Whether a CSV or TSV file starts with column names.
    """

    column: Annotated[list[str] | None, Parameter(negative=())] = None
    sequence_column: str | None = None
    format: Literal["csv", "tsv", "tokens", "characters", "fasta"] | None = None
    encoding: str | None = None
    header: bool | None = None

    def read(self, path: Path, model: Any = None, state_column: str | None = None) -> "Series":
        """The columns are those that `model` was fitted on, unless others are named."""
        from latens.cli import _series
        from latens.cli._series_tables import read_table
        from latens.cli._tables import table_format
        from latens.text._files import plain_name, read_text

        text, suffix = read_text(path, self.encoding), plain_name(path).suffix.lower()[1:]
        text = unicodedata.normalize("NFC", text)
        is_fasta = suffix in FASTA_SUFFIXES or text.lstrip().startswith(">")
        format = self.format or table_format(path) or ("fasta" if is_fasta else "tokens")
        try:
            if not text.strip():
                raise ValueError("there is no data in it.")
            if format in ("csv", "tsv", "xlsx"):
                columns = self.column or list(getattr(model, "feature_names_in_", ()))
                owner = getattr(model, "sequence_column_", None)
                owner = owner if self.sequence_column is None else self.sequence_column or None
                return read_table(text, format, self.header, columns, owner, state_column)
            if self.column or self.sequence_column or state_column:
                raise ValueError(f"it is read as {format}, which has no columns. See --format.")
            readers = {"tokens": _series.read_tokens, "characters": _series.read_characters}
            return readers.get(format, _series.read_fasta)(text)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


DEFAULT_READING = Reading()


@hmm.command
def fit(
    data: Path,
    /,
    *,
    states: Annotated[int, Parameter(alias="-k", validator=AT_LEAST_ONE)] = 2,
    model: Literal["categorical", "gaussian", "mixture", "poisson", "multinomial"] | None = None,
    covariance: Literal["spherical", "diag", "full", "tied"] | None = None,
    mix: Annotated[int | None, Parameter(validator=AT_LEAST_ONE)] = None,
    state_column: str | None = None,
    iterations: Count = 1000,
    seed: SeedOption = 0,
    save: Path | None = None,
    json: Flag = False,
    jobs: int | None = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Fit a model, and print its parameters.

    Parameters
    ----------
    data
        CSV or TSV with a row for each step, a file of tokens with a line for each sequence, or
        FASTA.
    states
        The number of hidden states.
    model
        The kind of observation. By default gaussian for numbers, and categorical for symbols.
    covariance
        For a gaussian or mixture model. By default diag.
    mix
        The Gaussians in each state of a mixture model. By default 2.
    state_column
        A column of known states, from 0. It may have gaps.
    iterations
        The most iterations for each start.
    seed
        The same seed gives the same model.
    save
        Write the model to this file, for decode and score.
    json
        Print JSON.
    jobs
        Threads to use. By default, every core.
    """
    from latens.cli._hmm_output import print_model

    if save is not None:
        check_destination(save, data, "data")
    series = reading.read(data, state_column=state_column)
    family = model or series.family
    fitted = _unfitted(family, covariance, mix)
    fitted.set_params(n_components=states, n_iter=iterations, random_state=seed, n_jobs=jobs)
    X, symbols = series.symbols() if family == "categorical" else (series.numbers(), None)
    if symbols is not None and (not symbols or len(set(series.columns[0])) == len(X)):
        raise ValueError(
            f"{data}: no symbol occurs twice. If each letter is a step, use --format characters."
        )
    if series.column_names and not reading.column:
        note(f"Reading {', '.join(map(repr, series.column_names))}.")
    start = time.perf_counter()
    fitted.fit(X, series.lengths, states=series.states)
    size = f"{len(X):,} steps in {len(series.lengths):,} sequence{'s' * (len(series.lengths) > 1)}"
    ending = "" if fitted.converged_ else ", and had not yet converged"
    note(f"{size}: {family} model fitted in {time.perf_counter() - start:.2f} s{ending}")
    found = {
        "symbols_": symbols,
        "feature_names_in_": series.column_names,
        "sequence_column_": series.sequence_column,
    }
    vars(fitted).update({name: value for name, value in found.items() if value})
    if save is not None:
        fitted.save(save)
    print_model(family, fitted, X, series.lengths, as_json=json)


@hmm.command
def decode(
    model: Path,
    data: Path,
    /,
    *,
    algorithm: Literal["viterbi", "map"] = "viterbi",
    posteriors: Flag = False,
    segments: Flag = False,
    json: Flag = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Print the hidden state of each step, as CSV.

    Parameters
    ----------
    model
        A file from `latens hmm fit --save`.
    data
        The sequences, in any form that `latens hmm fit` reads.
    algorithm
        viterbi for the likeliest path, or map for the likeliest state at each step.
    posteriors
        Add the probability of every state.
    segments
        Print a row for each run of one state, and not for each step.
    json
        Print one JSON object for each row.
    """
    from latens.cli._hmm_output import print_segments, print_steps

    if posteriors and segments:
        raise ValueError("--posteriors are for steps, and --segments prints none. Choose one.")
    fitted, series, X = _model_and_data(model, data, reading)
    path = fitted.decode(X, series.lengths, algorithm).path
    if segments:
        print_segments(series, path, as_json=json)
    else:
        probabilities = fitted.predict_proba(X, series.lengths) if posteriors else None
        print_steps(series, path, probabilities, as_json=json)


@hmm.command
def score(
    model: Path, data: Path, /, *, json: Flag = False, reading: Reading = DEFAULT_READING
) -> None:
    """Print the log-likelihood of each sequence, as CSV.

    Parameters
    ----------
    model
        A file from `latens hmm fit --save`.
    data
        The sequences, in any form that `latens hmm fit` reads.
    json
        Print one JSON object for each row.
    """
    from latens.cli._hmm_output import print_scores

    fitted, series, X = _model_and_data(model, data, reading)
    scores = fitted.score_sequences(X, series.lengths)
    print_scores(series, scores, as_json=json)
    if len(scores) > 1:
        note(f"Log-likelihood of all {len(scores):,} sequences: {scores.sum():.6f}")


def _unfitted(family: str, covariance: str | None, mix: int | None) -> Any:
    if covariance and family not in ("gaussian", "mixture"):
        raise ValueError("--covariance needs --model gaussian or --model mixture.")
    if family == "mixture":
        return latens.hmm.GMMHMM(n_mix=mix or 2, covariance_type=covariance or "diag")
    if mix:
        raise ValueError("--mix needs --model mixture.")
    settings = {"covariance_type": covariance} if covariance else {}
    return getattr(latens.hmm, f"{family.title()}HMM")(**settings)


def _model_and_data(model: Path, data: Path, reading: Reading) -> tuple[Any, "Series", Any]:
    fitted = latens.load(model)
    if not hasattr(fitted, "transmat_"):
        raise ValueError(f"{model} holds a {type(fitted).__name__}, not a hidden Markov model.")
    series = reading.read(data, fitted)
    has_symbols = hasattr(fitted, "symbols_")
    return fitted, series, series.symbols(fitted.symbols_)[0] if has_symbols else series.numbers()
