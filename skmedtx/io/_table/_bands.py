"""Headers of several rows, in which a band such as "Family history" stands over some of the labels."""

from collections import Counter
from collections.abc import Iterator, Mapping

from skmedtx.clinical._labels._words import is_qualified, label_words, stems
from skmedtx.io._table._rows import Row, bare_unit, count_filled, heads_numbers, is_unit, is_value

Widths = Mapping[int, int]  # of a row's merged cells, by the position of each

_MOST_BAND_WORDS = 3
_SORTING_WORDS = {"laboratory", "demographic", "detail", "characteristic", "general", "basic"}


def is_lower_row(top: Row, row: Row, below: list[Row], widths: Widths) -> bool:
    """Whether a row completes the labels above it, as "Systolic" and "Diastolic" do "Blood pressure"."""
    if any(map(is_value, row)):
        return False
    continued = [position for position in range(1, len(row)) if row[position] and _continues(top, position)]
    starts_a_band = any(_at(top, position - 1) and row[position - 1] for position in continued)
    is_merged = any(position - 1 in widths for position in continued)
    return is_merged or (starts_a_band and heads_numbers(row, below))


def _continues(top: Row, position: int) -> bool:
    """Whether a cell leaves room for the band before it, or repeats it."""
    return _at(top, position) in ("", _at(top, position - 1))


def is_upper_row(row: Row, labels: Row, widths: Widths) -> bool:
    """Whether the row above the labels is surely part of them, and no title."""
    if not any(row) or _is_title(row):
        return _is_band_at_margin(row, labels, widths)
    has_repeats = max(Counter(filter(None, labels)).values()) > 1
    has_lone_label = any(
        cell and not _at(labels, position) for position, cell in enumerate(row[: len(labels)])
    )
    return (
        any(_at(row, position) for position in widths)
        or has_repeats
        or (has_lone_label and count_filled(row) > 1)
    )


def _is_band_at_margin(row: Row, labels: Row, widths: Widths) -> bool:
    """Whether what looks like a title is merged over only the first labels, and changes their meaning."""
    spans_some = widths.get(0, len(labels)) < count_filled(labels)
    return spans_some and len(row[0].split()) <= _MOST_BAND_WORDS and is_qualified(row[0])


def may_be_a_band(row: Row) -> bool:
    """Whether a row that is taken for a title could instead change what the labels under it mean."""
    if _is_title(row):
        return False
    variants = label_words().variants.keys()
    words = [cell for cell in row[1:] if cell and not is_value(cell) and ":" not in cell]
    return any(is_qualified(cell) or not variants.isdisjoint(stems(cell)) for cell in words)


def _is_title(row: Row) -> bool:
    """Whether a row is one phrase at the margin, or a detail of the export such as "By:,lab"."""
    return not any(row[1:]) or row[0].startswith("#") or row[0].endswith(":")


def joined(top: Row, labels: Row, widths: Widths) -> Row:
    """Each label after its band. A unit in place of a label goes in brackets."""
    repeated = {label for label, count in Counter(labels).items() if count > 1}
    labels = labels + [""] * (len(top) - len(labels))
    result = []
    for span in _spans(top, labels, widths):
        band = " ".join(_at(top, span.start).split())
        under = labels[span.start : span.stop]
        # "min" beside "max" is no unit.
        are_units = all(map(is_unit, filter(bare_unit, under)))
        for label in under:
            if band and are_units:
                result.append(with_unit(band, label))
            elif label and label not in repeated and _says_nothing(band):
                result.append(label)
            else:
                result.append(": ".join(dict.fromkeys(filter(None, (band, label)))))
    return result


def with_unit(label: str, cell: str) -> str:
    """A label with the unit that a cell under it gives, if any."""
    return f"{label} ({bare_unit(cell)})" if bare_unit(cell) else label


def spread(units: Row, top: Row, labels: Row, widths: Widths) -> Row:
    """A row of units in which a band's one unit stands under each of its columns."""
    result = units + [""] * (len(labels) - len(units))
    for span in _spans(top, labels, widths):
        if not any(result[span.start + 1 : span.stop]):
            result[span.start : span.stop] = [result[span.start]] * len(span)
    return result


def _spans(top: Row, labels: Row, widths: Widths) -> Iterator[range]:
    """The columns of each band, and each other column alone.

    Where no cell is merged, a band runs on while there are labels under it.
    """
    start = 0
    while start < len(labels):
        end = start + 1
        if _at(top, start):
            last = start + widths.get(start, 1) if widths or not labels[start] else len(labels)
            while end < last and _at(labels, end) and _continues(top, end):
                end += 1
        yield range(start, end)
        start = end


def _says_nothing(band: str) -> bool:
    """Whether a band only sorts the columns, as "Patient data" and "Laboratory results" do."""
    lists = label_words()
    return all(word in lists.neutral or word in _SORTING_WORDS for word in stems(band))


def _at(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""
