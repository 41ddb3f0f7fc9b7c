import gzip
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import skmedtx as mt
from skmedtx._utils._events._items import Item
from skmedtx.io._health_records._fhir import _files
from tests.io.health_records import events_of, hours_until

INDEX_TIME = pd.Series(pd.Timestamp("2030-05-10 12:00", tz="UTC"), ["p1"])
TWO = pd.Series(INDEX_TIME.iloc[0], ["p1", "p2"])
MORNING = "2030-05-10T11:00:00+02:00"
PATIENT = {
    "resourceType": "Patient",
    "id": "p1",
    "gender": "female",
    "birthDate": "1980-05-10",
    "name": [{"family": "Example"}],
    "address": [{"city": "Exampleton"}],
}


def coded(code, display, system="http://loinc.org"):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def quantity(value, code, **more):
    ucum = {"system": "http://unitsofmeasure.org", "code": code}
    return {"valueQuantity": {"value": value, "unit": "as printed", **ucum, **more}}


def about(kind, **elements):
    return {"resourceType": kind, "subject": {"reference": "Patient/p1"}, **elements}


def observation(**elements):
    usual = {"status": "final", "code": coded("2951-2", "Sodium"), "effectiveDateTime": MORNING}
    has_value = any(name.startswith(("value", "component")) for name in elements)
    return about("Observation", **usual | ({} if has_value else quantity(131, "mmol/L")) | elements)


def condition(**elements):
    code = coded("E11.9", "Type 2 diabetes", "http://hl7.org/fhir/sid/icd-10-cm")
    return about("Condition", **{"code": code, "recordedDate": MORNING} | elements)


def drug(kind="MedicationRequest", **elements):
    times = {"authoredOn": MORNING, "effectiveDateTime": MORNING}
    return about(kind, **{"medicationCodeableConcept": {"text": "ramipril"}} | times | elements)


def bundle(resources):
    return {"resourceType": "Bundle", "entry": [{"resource": resource} for resource in resources]}


def lines(resources):
    return "".join(json.dumps(resource) + "\n" for resource in resources)


@pytest.fixture
def read(tmp_path):
    def read(*resources, index_time=INDEX_TIME):
        (tmp_path / "all.ndjson").write_text(lines([*resources, PATIENT]))
        return mt.read_fhir(tmp_path / "all.ndjson", index_time=index_time)

    return read


def test_a_patient_with_components_comparators_and_facts(read):
    parts = [
        {"code": coded("8480-6", "Systolic"), **quantity(152, "mm[Hg]")},
        {"code": coded("8462-4", "Dia")},
    ]
    local = {"coding": [{"system": "urn:local", "code": "NA1"}, *coded("2951-2", "Sodium")["coding"]]}
    table = read(
        observation(component=parts),
        observation(code=local, **quantity(100, "mmol/L", comparator="<")),
        observation(subject={"reference": "Patient/other"}),
        condition(),
    )
    assert table[["sex", "age_unit"]].iloc[0].tolist() == ["female", "year"]
    assert table["age"].iloc[0] == pytest.approx(50, abs=0.01)
    assert events_of(table) == [
        (Item("Systolic", "mm[Hg]", code="8480-6", system="loinc"), -3, 152),
        (Item("Sodium", "mmol/L", code="2951-2", system="loinc"), -3, "<100.0"),
        (Item("Type 2 diabetes", code="E11.9", system="icd10", kind="fact"), -3, None),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", lambda all: json.dumps(bundle(all), indent=2).encode("utf-8-sig")),
        ("a.json", lambda all: json.dumps(bundle([bundle(all)]), sort_keys=True).encode()),
        ("a.json", lambda all: lines(all).encode()),
        ("a.NDJSON.gz", lambda all: gzip.compress(lines(all).replace("\n", "\r\n\r\n").encode())),
        ("a.jsonl", lambda all: lines([bundle(all)]).encode("utf-8-sig")),
    ],
)
def test_every_form_of_file_gives_the_same(read, tmp_path, name, content):
    resources = [observation(), condition(), drug()]
    (tmp_path / "export").mkdir()
    (tmp_path / "export" / name).write_bytes(content([*resources, PATIENT]))
    assert mt.read_fhir(tmp_path / "export", index_time=INDEX_TIME).equals(read(*resources))


@pytest.mark.parametrize(
    "void",
    [
        observation(status="entered-in-error"),
        observation(status="cancelled"),
        observation(focus=[{"reference": "Patient/fetus"}]),
        observation(modifierExtension=[{"url": "urn:negated"}]),
        observation(subject={"reference": "Group/p1"}),
        observation(valueString="Spoke to Ann Example"),
        observation(valueCodeableConcept={"text": "Ann Example"}),
        observation(code=coded("45401-7", "Postal code"), valueString="90210"),
        observation(code=coded("1", "Medical record number"), valueInteger=5550123),
        observation(code=coded("1", "Address"), component=[{"code": {"text": "No"}, "valueInteger": 221}]),
        observation(component=[{"code": {"text": "Na"}, "valueInteger": 131, "modifierExtension": [{}]}]),
        condition(verificationStatus={"coding": [{"code": "refuted"}]}),
        condition(verificationStatus={"coding": [{"code": "differential"}]}),
        drug(status="cancelled"),
        drug(intent="proposal"),
        drug(doNotPerform=True),
        drug("MedicationStatement", status="not-taken"),
        drug("MedicationAdministration", status="not-done"),
    ],
)
def test_what_did_not_happen_or_identifies_is_left_out(read, void):
    table = read(void)
    assert events_of(table) == []
    assert "Example" not in table.to_csv()


@pytest.mark.parametrize(
    ("resource", "hours"),
    [
        (condition(onsetDateTime="2020-01-01", recordedDate="2030-05-11T12:00:00Z"), 24),
        (condition(recordedDate="2030-05-10"), 12),
        (condition(recordedDate="2030-05"), 21 * 24 + 12),
        (
            observation(
                effectiveDateTime=None, effectivePeriod={"start": MORNING, "end": "2030-05-10T13:00:00Z"}
            ),
            1,
        ),
        (observation(effectiveDateTime=None, issued=MORNING), -3),
        (
            drug(
                "MedicationAdministration",
                effectiveDateTime=None,
                effectivePeriod={"start": MORNING, "end": "2030-05-12T13:00:00Z"},
            ),
            -3,
        ),
    ],
)
def test_an_event_counts_from_when_it_was_surely_known(read, resource, hours):
    assert events_of(read(resource))[0][1] == hours


@pytest.mark.parametrize(
    ("days", "issued", "hours"),
    [
        ([10], "2030-05-10T14:00:00Z", 2),
        ([9, 10], "2030-06-01T12:00:00Z", 22 * 24),
        ([8, 9, 10], "2030-05-10T14:00:00Z", 2),
        ([8, 9, 10], "2030-06-01T12:00:00Z", None),
        ([10], "2033-01-01T00:00:00Z", None),
    ],
)
def test_a_result_is_known_once_issued_unless_that_dates_a_copy(read, days, issued, hours):
    results = [observation(effectiveDateTime=f"2030-05-{day:02}T09:00:00Z", issued=issued) for day in days]
    anothers = observation(subject={"reference": "Patient/p2"}, effectiveDateTime="2030-05-01", issued=issued)
    table = read(*results, anothers, PATIENT | {"id": "p2"}, index_time=TWO)
    assert hours_until(table, "known") == [hours] * len(days)


def test_references_are_followed(tmp_path):
    medication = {"resourceType": "Medication", "id": "m", "code": {"text": "warfarin"}}
    resources = [
        observation(subject={"reference": "urn:uuid:17"}, specimen={"reference": "Specimen/s"}),
        about(
            "MedicationRequest",
            authoredOn=MORNING,
            medicationReference={"reference": "#m"},
            contained=[medication],
        ),
        condition(subject={"reference": "https://example.org/fhir/Patient/p1/_history/2"}),
        {"resourceType": "Specimen", "id": "s", "type": {"text": "Urine"}},
    ]
    whole = bundle(resources)
    whole["entry"].append({"fullUrl": "urn:uuid:17", "resource": PATIENT})
    (tmp_path / "a.json").write_text(json.dumps(whole))
    items = [item for item, *_ in events_of(mt.read_fhir(tmp_path, index_time=INDEX_TIME))]
    assert [(item.label, item.specimen) for item in items] == [
        ("Sodium", "Urine"),
        ("Type 2 diabetes", ""),
        ("warfarin", ""),
    ]


def test_the_latest_version_of_a_resource_counts_once(read):
    first = observation(id="o", meta={"lastUpdated": "2030-05-10T10:00:00Z"})
    withdrawn = observation(
        id="o", meta={"lastUpdated": "2030-05-10T09:00:00-05:00"}, status="entered-in-error"
    )
    assert len(events_of(read(first, first))) == 1
    assert events_of(read(withdrawn, first)) == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ndjson", lines([PATIENT, observation()])[:-9], "cut short"),
        ("a.json", json.dumps(bundle([PATIENT, observation()]))[:-9], "cut short"),
        ("a.json", '{"resourceType": "Bundle", "entry": [{"resource": ' * 12 + "{}" + "}]}" * 12, "nested"),
        ("a.json", '{"a":' + "[" * 10**6, "nested"),
        ("a.ndjson", lines([PATIENT, condition(recordedDate=None, onsetDateTime="Example")]), "date"),
        ("a.ndjson", '{"a":' + "[" * 10**6, "nested"),
        ("a.ndjson.gz", lines([PATIENT]), "gzip"),
        ("a.ndjson", lines([PATIENT, observation(contained=[1, 1])]), "doesn't allow"),
        ("a.ndjson", lines([PATIENT, observation(**quantity("Example", "g"))]), "doesn't allow"),
        ("a.ndjson", lines([PATIENT | {"id": "p2"}]), "1 of the 1 ids"),
        ("a.xml", "<Bundle/>", "XML"),
    ],
    ids=lambda argument: argument[:12],
)
def test_a_bad_file_names_its_cause_and_no_patient(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=message) as error:
        mt.read_fhir(tmp_path, index_time=INDEX_TIME)
    assert "Example" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "limit"),
    [("a.ndjson", "_LONGEST_LINE"), ("a.json", "_LARGEST_BUNDLE"), ("a.json.gz", "_LARGEST_BUNDLE")],
)
def test_a_scanned_document_is_passed_over_unless_it_is_past_the_limit(tmp_path, monkeypatch, name, limit):
    resources = [PATIENT, {"resourceType": "Binary", "data": 'A"[' * 10**6}, observation()]
    content = json.dumps(bundle(resources)).encode()
    (tmp_path / name).write_bytes(gzip.compress(content, 1) if name.endswith("gz") else content)
    assert len(events_of(mt.read_fhir(tmp_path, index_time=INDEX_TIME))) == 1
    monkeypatch.setattr(_files, limit, 10**6)
    with pytest.raises(ValueError, match="limit"):
        mt.read_fhir(tmp_path, index_time=INDEX_TIME)


def test_a_subject_may_be_the_identifier_of_one_patient(read):
    own, shared = {"system": "urn:mrn", "value": "7"}, {"system": "urn:family", "value": "7"}
    with pytest.warns(mt.DataWarning, match="3 resources"):
        table = read(
            PATIENT | {"identifier": [own, shared]},
            PATIENT | {"id": "twin", "identifier": [shared]},
            observation(subject={"identifier": own}),
            condition(subject={"reference": "Patient?identifier=urn:mrn%7C7"}),
            observation(subject={"identifier": shared}),
            observation(subject={"identifier": {"value": "7"}}),
            observation(subject=None),
        )
    assert len(events_of(table)) == 2


def test_a_diagnosis_with_no_date_of_record_counts_once_it_was_surely_coded(read):
    def undated(name, **elements):
        return condition(code={"text": name}, recordedDate=None, onsetDateTime="2030-05-01", **elements)

    asserted = {
        "url": "http://hl7.org/fhir/StructureDefinition/condition-assertedDate",
        "valueDateTime": MORNING,
    }
    table = read(
        undated("alone"),
        undated("asserted", extension=[asserted]),
        undated("in a stay", encounter={"reference": "Encounter/ended"}),
        undated("in an open stay", encounter={"reference": "Encounter/open"}),
        about("Encounter", id="ended", period={"start": MORNING, "end": "2030-05-12T12:00:00Z"}),
        undated("after its visit", encounter={"reference": "Encounter/old"}),
        about("Encounter", id="old", period={"end": "2030-04-01"}),
        about("Encounter", id="open", period={"start": MORNING}),
    )
    found = {item.label: hours / 24 for item, hours, _ in events_of(table)}
    assert found.pop("after its visit") == -8.5
    assert found == {"alone": 21.5, "asserted": -0.125, "in a stay": 2, "in an open stay": 30.5}


def bounded(**bounds):
    return drug(authoredOn="2030-05-01", status="active", dosageInstruction=[{"timing": {"repeat": bounds}}])


def supplied(**more):
    supply = {"expectedSupplyDuration": {"value": 7, "code": "d"}, **more}
    return drug(authoredOn="2030-05-01", dispenseRequest=supply)


def stated(status, **period):
    elements = {"effectiveDateTime": None, "effectivePeriod": period, "dateAsserted": "2030-05-10"}
    return drug("MedicationStatement", status=status, **elements)


@pytest.mark.parametrize(
    ("resource", "is_taken"),
    [
        (drug(authoredOn="2030-05-01", status="active"), False),
        (bounded(boundsPeriod={"start": "2030-05-01"}), True),
        (bounded(boundsPeriod={"start": "2030-05-01"}) | {"status": "completed"}, False),
        (bounded(boundsPeriod={"end": "2030-05-09"}), False),
        (bounded(boundsDuration={"value": 2, "code": "wk"}), True),
        (bounded(boundsDuration={"value": 10**9, "code": "d"}), True),
        (supplied(), False),
        (supplied(numberOfRepeatsAllowed=1), True),
        (stated("completed", start="2020", end="2021"), False),
        (stated("active", start="2020"), True),
    ],
)
def test_a_medicine_counts_while_it_is_taken(read, resource, is_taken):
    (end,) = hours_until(read(resource), "end")
    assert (end is not None and end >= 0) == is_taken


def test_the_coding_that_states_most_is_kept(read):
    codes = coded("49436004", "AF", "http://snomed.info/sct")
    codes["coding"] += coded("I48.91", "AF", "http://hl7.org/fhir/sid/icd-10-cm")["coding"]
    assert events_of(read(condition(code=codes)))[0][0].code == "I48.91"


def test_capitals_and_decomposed_accents_change_nothing(read):
    typed = read(
        observation(code={"text": "Cre\u0301atinine"}),
        PATIENT | {"id": "p2", "gender": "Male"},
        index_time=TWO,
    )
    assert events_of(typed)[0][0].label == "Cr\u00e9atinine"
    assert typed["sex"].tolist() == ["female", "male"]


def test_naive_index_times_are_refused(read):
    with pytest.raises(ValueError, match="time zone"):
        read(observation(), index_time=INDEX_TIME.dt.tz_localize(None))


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["coding", "value", "code"]), inner)
    ),
    max_leaves=4,
)


@given(st.sampled_from([*observation(), "component", "specimen", "meta", "id", "issued"]), _JSON)
def test_any_element_gives_a_table_or_a_value_error(tmp_path_factory, element, value):
    path = tmp_path_factory.mktemp("fhir") / "a.ndjson"
    path.write_text(lines([PATIENT, observation() | {element: value}]))
    try:
        n_events = len(events_of(mt.read_fhir(path, index_time=INDEX_TIME)))
    except ValueError:
        n_events = 0
    assert n_events <= 1
