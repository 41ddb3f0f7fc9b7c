"""Saving a fitted model, and loading it."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skmedtx import __version__
from skmedtx._utils._nested import fitted_parts
from skmedtx.clinical._stored import FilePath
from skmedtx.harmonize._columns._disclosure import FEWEST_ROWS
from skmedtx.io._models._conversions import conversions_of, warn_of_changes
from skmedtx.io._models._migrations import current_format
from skmedtx.io._models._reading import Reader
from skmedtx.io._models._writing import Writer

MOST_BYTES = 100_000_000  # a model of 5,000 fields takes about 6 MB

_KIND = "skmedtx model"
_START = b'{"kind":"skmedtx model"'
# What building a model from data of the wrong shape can raise, besides the reader's own ValueError.
_WRONG_SHAPE = (TypeError, LookupError, AttributeError, OverflowError, RecursionError)


def save_model(model: BaseEstimator, path: FilePath) -> Path:
    """Write a fitted model as one JSON file, which holds no patient's row and opens in every later release.

    Parameters
    ----------
    model : Pipeline or step
        Made of the steps of the default Pipeline, :func:`make_diagnosis_pipeline`, with any settings. Any
        other step is refused, as it may hold rows or a secret. So is a model with a source of fewer than
        five patients, whose summaries would be as good as its rows.
    path : str or path
        The file to write, such as ``"model.skmedtx"``. An earlier saved model is replaced, and no other file.

    Returns
    -------
    pathlib.Path

    Notes
    -----
    The file holds the sources' names and labels, counts, quantiles, categories and coefficients. A quantile
    or a curve's knot can equal one patient's value. Apply your own disclosure rules before you send it.

    Examples
    --------
    >>> import tempfile, skmedtx as mt
    >>> tables, target = mt.make_cohorts(300, notes=False)
    >>> X, y = mt.stack_sources(tables, target=target)
    >>> model = mt.make_diagnosis_pipeline(["age", "sex"]).fit(X, y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     loaded = load_model(save_model(model, f"{folder}/model.skmedtx"))
    >>> bool((loaded.predict_proba(X) == model.predict_proba(X)).all())
    True
    """
    if not isinstance(model, BaseEstimator):
        raise TypeError(
            f"save_model takes the model and then the path, and got a {type(model).__name__} first."
        )
    path = Path(path)
    _check_replaceable(path)
    writer = Writer()
    stored = writer.plain(model, "The model")
    check_is_fitted(model)
    _check_sources(model)
    content = {"conversions": conversions_of(model), "model": stored, "shared": writer.shared}
    header = {"kind": _KIND, "format_version": current_format(), "skmedtx": __version__}
    data = _as_json({**header, "sha256": _checksum(content), "content": content}) + b"\n"
    if len(data) > MOST_BYTES:
        raise ValueError(f"The model takes {len(data):,} bytes, and a saved one may take {MOST_BYTES:,}.")

    # Written beside it and then renamed, so that a failure leaves an earlier model whole.
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        unfinished.write_bytes(data)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    return path


def load_model(path: FilePath) -> Any:
    """Read a model that :func:`save_model` wrote, in this release or any earlier one.

    The file is only data: it names no module, and nothing in it is run. It may be up to 100 MB, nested up
    to 40 deep. One that was changed or cut short is refused. A warning says if this release converts one
    of the model's units otherwise than the release that saved it.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Pipeline or step
        Fitted, and with the settings that it was given.

    Examples
    --------
    >>> import tempfile, numpy as np, skmedtx as mt
    >>> X = np.arange(40.0).reshape(-1, 1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = save_model(mt.RiskClassifier().fit(X, X[:, 0] > 20), f"{folder}/model.skmedtx")
    ...     load_model(path).predict([[3], [38]])
    array([False,  True])
    """
    stored = _read_json(Path(path))
    version = stored.get("format_version")
    if isinstance(version, int) and version > current_format():
        raise ValueError(
            f"{path} has format version {version}, and this skmedtx reads up to version {current_format()}. "
            "Upgrade skmedtx."
        )
    try:
        content = stored["content"]
        if not isinstance(version, int) or version < 1 or stored["sha256"] != _checksum(content):
            raise ValueError("it was changed after it was saved")
        model = Reader(content["shared"], version).value(content["model"])
        if not isinstance(model, BaseEstimator):
            raise ValueError("it holds no model")
        warn_of_changes(model, content["conversions"], stored["skmedtx"])
    except ValueError as error:
        raise ValueError(f"{path} can't be loaded: {error}.") from None
    except _WRONG_SHAPE as error:
        raise ValueError(f"{path} can't be loaded: it is not laid out as a saved model is.") from error
    return model


def _read_json(path: Path) -> dict[str, Any]:
    size = path.stat().st_size
    if size > MOST_BYTES:
        raise ValueError(f"{path} has {size:,} bytes, and a saved model may have {MOST_BYTES:,}.")
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or stored.get("kind") != _KIND:
        raise ValueError(f"{path} is not a whole file from save_model. Pickles are never opened.")
    return stored


def _as_json(data: object) -> bytes:
    return json.dumps(data, separators=(",", ":"), allow_nan=False).encode()


def _checksum(content: object) -> str:
    """It shows damage, and not who made the file. Indenting the file to read it leaves it the same."""
    return hashlib.sha256(_as_json(content)).hexdigest()


def _check_replaceable(path: Path) -> None:
    """So that a mistaken argument never replaces a data file."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {str(path.parent)!r} to save the model in.")
    if path.exists():
        with path.open("rb") as file:
            start = file.read(len(_START))
        if start not in (_START, b""):
            raise FileExistsError(f"{path} exists and is not a saved model, so it is not replaced.")


def _check_sources(model: BaseEstimator) -> None:
    """The steps keep each source's means and quantiles, which for one or two patients are their rows."""
    small = set()
    for step in fitted_parts(model):
        n_values = getattr(step, "n_values_", None) or getattr(step, "_n_values", {})
        small |= {name for name, own in n_values.items() if 0 < _most_values(own) < FEWEST_ROWS}
        small |= {name for name, count in getattr(step, "_n_patients", {}).items() if count < FEWEST_ROWS}
    if small:
        raise ValueError(
            f"The sources {sorted(small)} have fewer than {FEWEST_ROWS} patients with values, so the model's "
            "summaries of them are as good as their rows. Stack them as one source, or leave them out."
        )


def _most_values(n_values: dict[str, int]) -> int:
    return max(n_values.values(), default=0)
