"""read_table.

Each kind of file has a module or a package, with one function from a `File` and `Options` to a `Reading`.
A kind that people lay out by hand goes through the same four stages:

1. `_header` finds the labels, and the first row of data, among the file's first rows. `_bands` joins
   labels of several rows.
2. `_footer` finds where the data ends.
3. `_frame` labels the columns between, and drops blank rows. `_joined` drops repeats of the header,
   `_headings` makes a column of the groups' headings, and `_summaries` drops subtotals.
4. `_columns` turns columns of text into numbers, under the decimal mark that `_decimal_mark` settles.

The first two judge rows with `_rows`, and all of them judge single cells with `_cells`. The last two work
on whole columns (`_arrays`), and `_plain` picks out the cells that need no judging.
"""
