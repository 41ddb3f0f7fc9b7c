"""What the tests of read_omop and read_fhir share."""

from skmedtx._utils._events._items import Item


def events_of(table, row=0):
    """One row's events, as (item, hours from the index time, value or text), in order of time."""
    found = []
    for event in table["events"].iloc[row]:
        value = event["text"] if event["text"] is not None else event["value"]
        hours = round(event["time"].total_seconds() / 3600, 2)
        found.append((Item.from_text(event["item"]), hours, value if value == value else None))
    return sorted(found, key=lambda event: event[1])


def hours_until(table, name):
    """When each event of the first row was "known" or had its "end", if it says so."""
    return [event[name] and event[name].total_seconds() / 3600 for event in table["events"].iloc[0]]
