"""Regular expressions must match alike on every supported Python."""

import re
from pathlib import Path

import skmedtx

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_group_has_a_possessive_quantifier():
    """Before Python 3.11.5, as in Debian 12, such a group keeps part of a failed try. Use an atomic group."""
    root = Path(skmedtx.__file__).parent
    files = [*root.rglob("*.py"), *root.rglob("*.toml")]
    assert [path.name for path in files if POSSESSIVE_GROUP.search(path.read_text("utf-8"))] == []
