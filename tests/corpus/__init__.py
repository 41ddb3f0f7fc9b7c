"""A model-labelled corpus of clinical tables, to fit and to test the matching of columns.

Every study is invented. A language model wrote the labels, the truth and the distributions, knowing only the
vocabulary's concept names, types, categories and units. No clinician reviewed them. Figures measured here
describe invented data. Never change a table to suit the matcher, and fit nothing on the "test" part.

``load()`` draws the tables, the same each time, from the files in ``tables/``. A table is a heading and then
one line for each column. Empty cells at the end of a line are left out::

    # name | language | part | cohort | rows
    label | field | unit | values | missing | description

field
    A concept, ``concept+variant`` (the field ``<concept>_<variant>``), or ``-`` for a column that matches
    nothing. Answers that are also acceptable follow, each after ``or``. A variant's name is only one way to
    spell it: a fair check asks for the right concept, and for a field other than the plain one.
unit
    The true unit of a numeric concept, whatever the label says.
values
    ``centiles 0.5 0.90 2.1``: the 2.5th, 50th and 97.5th centiles. The median's decimals are the column's.
    ``bounded 3 14 15``: the same, for a scale that ends at the outer two.
    ``codes 1=male:52; 2=female:48``: each code, its meaning if it has one, and its share in percent.
    ``id``, ``date`` or ``time``: a running number, a day, or a time of day.
missing
    The percent of missing cells, and the code that stands for them if they are not empty: ``8% as -99``.
description
    Its line in a data dictionary. Only the tables in ``described/`` have one. They fit no weight.

Related concepts move together within a row. A BMI, a mean pressure, an LDL and the like are computed from the
row when the table holds their parts. All other columns, the traps among them, are drawn independently.
"""

from ._draw import CorpusTable, load
from ._read import Truth

__all__ = ["CorpusTable", "Truth", "load"]
