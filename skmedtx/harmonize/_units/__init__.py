"""`SimilarityUnitConverter`, and the stages that find a column's unit.

A column passes through the three records of `_records`:

1. `_table` reads its `ColumnNumbers`, for the field that `_fields` says it is.
2. `_search` makes a `Finding` of them. It asks `_odds` about a field with typical values, `_comparison`
   about any other, and `_similarity` for the paper's estimate.
3. `_plan` turns what was found into the `Plan` by which `_table` converts any rows.

`_survey` runs the search once for each format, as `_formats` judges it. `_bases` doubts a bare D-dimer,
`_apart` keeps what stays in doubt, and `_fitted` converts new rows. `_drift` notices a change of unit, from
the `_shift` between two of `_census`'s descriptions.
"""
