"""Each source's items described as columns are, for the converter's check that no unit has changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from skmedtx._utils._columns import Rows
from skmedtx.harmonize._events._channels import Channel, Readings
from skmedtx.harmonize._events._sampling import sample_positions, sampled_values
from skmedtx.harmonize._units._census import SAMPLED_ROWS, Counts, Description, describe
from skmedtx.harmonize._units._drift import FEWEST_IN_A_BATCH
from skmedtx.harmonize._units._similarity import evenly


def column_name(channel: Channel) -> str:
    """A name for the channel that is the same in any source."""
    return f"{channel.key} in {channel.unit}" if channel.unit else channel.key


def describe_items(
    readings: Readings, codes: list[int], rows_by_source: Mapping[str, Rows]
) -> Iterator[tuple[str, dict[str, Channel], Description]]:
    """Each source that has enough rows, with its channels by name, in brief.

    A row gives its first reading alone, so that one ill patient's many readings never pass for a cohort.
    """
    codes_by_source = defaultdict(list)
    for code in sorted(codes, key=lambda code: str(readings.channels[code].field)):
        codes_by_source[readings.channels[code].source].append(code)
    all_rows = np.arange(len(readings.lists.offsets) - 1)
    for source, own in codes_by_source.items():
        rows = all_rows[rows_by_source.get(source, slice(0))]
        if len(rows) < FEWEST_IN_A_BATCH:
            continue
        rows = rows[evenly(len(rows), SAMPLED_ROWS)]
        # An item may feed two fields, as a pressure does. One of them shows its unit.
        code_of = {column_name(readings.channels[code]): code for code in own}
        positions = sample_positions(readings.lists, rows, list(code_of.values()), len(rows))
        values = sampled_values(readings.lists, positions)
        channels = {name: readings.channels[code] for name, code in code_of.items()}
        sizes = np.count_nonzero(~np.isnan(values), axis=1).tolist()
        counts = {
            name: Counts({channel.unit: size}, 0) if channel.unit else Counts({}, size)
            for (name, channel), size in zip(channels.items(), sizes, strict=True)
        }
        yield source, channels, describe(counts, values)
