"""Where having no reading means 0."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from skmedtx.harmonize._events._channels import Channel
from skmedtx.harmonize._events._items._drug_names import MEDICINES
from skmedtx.harmonize._events._items._facts import coding_system, recorded_concepts
from skmedtx.harmonize._events._items._unread import ANY_CONDITION, ANY_MEDICINE, concepts_in
from skmedtx.harmonize._events._summaries._in_window import InWindow
from skmedtx.harmonize._events._summaries._outputs import Output, fields_of

_RELATED = "related"  # facts that may state some concepts in particular
_ALL_DOUBTS = (_RELATED, ANY_CONDITION, ANY_MEDICINE)
# Every source has a few facts that can't be read, and most are of nothing that the vocabulary has. Up to this
# share of its diagnoses, or of its prescriptions of the vocabulary's medicines, they are taken to be so.
_MOST_UNREAD = 0.1
_MOST_ROWS_LOST = 0.1  # but not if at most this share of its rows have any


def zero_when_absent(channels: Sequence[Channel], outputs: Mapping[str, Output]) -> list[str]:
    """The columns in which a source with these channels would have recorded something, had it happened.

    Those are its counts, the conditions or medicines of its systems of codes, and facts kept under their own
    label. A condition that is only named in words may have been named in others.
    """
    measured = {channel.field for channel in channels}
    stated = fields_of(channels, "fact")
    systems = {coding_system(channel.item) for channel in channels}
    recorded = set().union(*(recorded_concepts(system) for system in systems if system))
    names = []
    for name, output in outputs.items():
        own = output.record.field
        if output.summary == "count":
            is_zero = output.field in measured
        else:
            is_fact = own.concept in recorded or (own.concept is None and name in stated)
            is_zero = own.type == "boolean" and output.field == name and is_fact
        if is_zero:
            names.append(name)
    return names


def zeros_by_row(
    seen: InWindow, outputs: Mapping[str, Output], sources: Collection[str]
) -> Iterator[tuple[list[str], np.ndarray]]:
    """Columns, and the rows in which they are 0 if absent, for sources that were never learnt.

    Only a row's own codes then show what would have been recorded.
    """
    by_system = defaultdict(list)
    for channel in seen.channels():
        if channel.source in sources and not channel.may_state:
            by_system[coding_system(channel.item)].append(channel)
    for system, channels in by_system.items():
        if system is None:
            names = [name for name, output in outputs.items() if output.summary == "count"]
        else:
            names = zero_when_absent([channels[0]._replace(field=None)], outputs)
        yield names, np.flatnonzero(seen.rows_with(channels))


def doubts_to_heed(seen: InWindow, channels: Sequence[Channel]) -> list[str]:
    """The kinds of unread fact that keep a row's absent ones missing, in a source with these channels."""
    if not any(_kind_of_doubt(channel) != _RELATED for channel in channels if channel.may_state):
        return list(_ALL_DOUBTS)
    unread: dict[str, list[np.ndarray]] = defaultdict(list)  # the row of each such fact, by kind
    read: dict[str, dict[str, np.ndarray]] = defaultdict(dict)  # and then by item, as one feeds several
    facts = {channel for channel in channels if channel.item.kind == "fact"}
    for channel, rows in seen.rows_by_channel(facts).items():
        system = coding_system(channel.item)
        if channel.may_state:
            unread[_kind_of_doubt(channel)].append(rows)
        elif system:
            read[ANY_MEDICINE if system == MEDICINES else ANY_CONDITION][channel.item_text] = rows
    kinds = (ANY_CONDITION, ANY_MEDICINE)
    return [_RELATED, *(kind for kind in kinds if _is_worth_heeding(unread[kind], read[kind].values()))]


def _is_worth_heeding(unread: Collection[np.ndarray], read: Collection[np.ndarray]) -> bool:
    """Whether so many facts are unread that zeros would be wrong, or so few rows that little is lost."""
    if not unread:
        return True
    own, every = np.concatenate([*unread]), np.concatenate([*unread, *read])
    are_many = len(own) > _MOST_UNREAD * len(every)
    return are_many or len(np.unique(own)) <= _MOST_ROWS_LOST * len(np.unique(every))


def rows_in_doubt(
    seen: InWindow, outputs: Mapping[str, Output], heeded: Mapping[str, Sequence[str]]
) -> dict[str, np.ndarray]:
    """By column, the rows that have a fact which can't be read and may state it. `heeded` is by source."""
    found: dict[str | None, list[np.ndarray]] = defaultdict(list)
    for channel, rows in seen.unread().items():
        if _kind_of_doubt(channel) in heeded.get(channel.source, _ALL_DOUBTS):
            distinct = np.unique(rows)
            for concept in concepts_in(channel.may_state):
                found[concept].append(distinct)
    concepts = {name: output.record.field.concept for name, output in outputs.items() if output.field == name}
    return {name: np.concatenate(found[concept]) for name, concept in concepts.items() if concept in found}


def _kind_of_doubt(channel: Channel) -> str:
    return channel.may_state[0] if channel.may_state[0] in _ALL_DOUBTS else _RELATED
