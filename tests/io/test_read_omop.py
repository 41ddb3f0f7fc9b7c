import pickle

import pandas as pd
import pytest
import sqlalchemy
from hypothesis import given
from hypothesis import strategies as st

import skmedtx as mt
from skmedtx._utils._events._items import Item
from tests.io.health_records import events_of, hours_until

NOON = pd.Timestamp("2030-05-10 12:00")
INDEX_TIME = pd.Series(NOON, pd.Index([2, 1], name="person_id"))


def measurements(*rows):
    columns = ["person_id", "measurement_concept_id", "measurement_datetime", "value_as_number"]
    frame = pd.DataFrame([dict(zip(columns, row[:4], strict=True)) | (row[4:] or [{}])[0] for row in rows])
    return frame.assign(
        measurement_date=frame.get("measurement_date", frame["measurement_datetime"].str[:10])
    )


def cdm(**tables):
    person = {
        "person_id": [1, 2, 3],
        "gender_concept_id": [8507, 8532, 0],
        "year_of_birth": [1970, 1990, 2030],
        "month_of_birth": [5, None, None],
        "day_of_birth": [10, None, None],
        "person_source_value": ["Ann Example", "b", "c"],
    }
    concepts = [
        (3016723, "Creatinine in serum", "LOINC", "2160-0"),
        (8749, "micromole per liter", "UCUM", "10*-6.mol/L"),
        (16, "nanomole per liter", "UCUM", "nmol/L"),
        (11, 'Heart trouble, 5" across', "SNOMED", "999000"),
        (12, "Heart failure, unspecified", "ICD10CM", "I50.9"),
        (13, "metformin 500 MG Oral Tablet", "RxNorm", "861007"),
        (14, "Home address", "LOINC", "1-8"),
        (15, "Detected", "SNOMED", "260373001"),
    ]
    unit = {"unit_concept_id": 8749, "unit_source_value": "mg/dL"}
    return {
        "person": pd.DataFrame(person),
        "concept": pd.DataFrame(
            concepts, columns=["concept_id", "concept_name", "vocabulary_id", "concept_code"]
        ),
        "measurement": measurements(
            (2, 3016723, "2030-05-10 09:00:00", 88.0, unit),
            (2, 3016723, "2030-05-10 15:00:00", 20.0, unit | {"operator_concept_id": 4171756}),
            (3, 3016723, "2030-05-10 09:00:00", 61.0, unit),
        ),
        "condition_occurrence": pd.DataFrame(
            {
                "person_id": [1],
                "condition_concept_id": 11,
                "condition_source_concept_id": 12,
                "condition_start_date": "2030-05-09",
                "condition_type_concept_id": 32840,
            }
        ),
        "drug_exposure": pd.DataFrame(
            {"person_id": [1], "drug_concept_id": 13, "drug_exposure_start_date": "2030-05-10"}
        ),
    } | tables


def write(tables, folder):
    for name, table in tables.items():
        if table is not None:
            table.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture
def read(tmp_path):
    return lambda index_time=INDEX_TIME, **tables: mt.read_omop(
        write(cdm(**tables), tmp_path), index_time=index_time
    )


def test_people_and_their_events(read):
    table = read()
    assert table.index.equals(INDEX_TIME.index)
    assert table["sex"].tolist() == ["female", "male"]
    assert table["age"].round(1).tolist() == [39.9, 60.0]
    creatinine = Item("Creatinine in serum", "umol/L", code="2160-0", system="loinc")
    assert events_of(table, 0) == [(creatinine, -3, 88), (creatinine, 3, "<20.0")]
    (condition, known_by, _), (drug, given_by, _) = events_of(table, 1)
    assert (condition.system, condition.code, condition.kind, known_by) == ("icd10", "I50.9", "fact", -12)
    assert (drug.label, given_by) == ("metformin 500 MG Oral Tablet", 12)


def _parquet_parts(name, table, folder):
    (folder / name).mkdir()
    table[:1].to_parquet(folder / name / "part-0.parquet")
    table[1:].to_parquet(folder / name / "part-1.parquet")


def _tabs_unquoted(name, table, folder):
    lines = ["\t".join(map(str, row)) for row in [list(table), *table.astype(object).fillna("").to_numpy()]]
    (folder / f"{name}.csv").write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(
    "save",
    [
        lambda name, table, to: table.rename(columns=str.upper).to_csv(to / f"{name.upper()}.csv.gz"),
        lambda name, table, to: table.to_csv(to / f"{name}.csv", sep=";", index=False, encoding="utf-8-sig"),
        lambda name, table, to: table.to_csv(to / f"{name}.csv", na_rep="NULL", lineterminator="\r\n"),
        lambda name, table, to: table.to_csv(to / f"{name}.csv", na_rep="NA"),
        lambda name, table, to: table.astype({table.columns[0]: float}).to_csv(
            to / f"{name}.csv", float_format="%.8e", na_rep="NaN"
        ),
        _parquet_parts,
        _tabs_unquoted,
    ],
)
def test_files_as_they_are_saved(read, tmp_path, save):
    (tmp_path / "other").mkdir()
    for name, table in cdm().items():
        save(name, table, tmp_path / "other")
    assert mt.read_omop(tmp_path / "other", index_time=INDEX_TIME).equals(read())


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_database_gives_the_same_and_is_asked_only_for_those_people(read, tmp_path, dialect):
    url = f"{dialect}:///{tmp_path / 'cdm.db'}"
    engine = sqlalchemy.create_engine(url)
    with engine.begin() as connection:
        for name, table in cdm().items():
            connection.exec_driver_sql(pd.io.sql.get_schema(table, name.upper()))
            rows = table.astype(object).where(table.notna(), None).itertuples(index=False, name=None)
            connection.exec_driver_sql(
                f"INSERT INTO {name} VALUES ({', '.join('?' * table.shape[1])})", [*rows]
            )
    asked = []
    sqlalchemy.event.listen(engine, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
    assert mt.read_omop(engine, index_time=INDEX_TIME).equals(read())
    of_people = [set(ids) for query, ids in asked if "person_id" in query]
    assert of_people == [{1, 2}] * 4
    engine.dispose()
    assert mt.read_omop(url, index_time=INDEX_TIME).equals(read())


def test_with_no_concept_table_ids_and_source_codes_still_tell(read):
    rows = measurements(
        (2, 3016723, "2030-05-10 09:00:00", 88.0, {"unit_concept_id": 8749, "unit_source_value": "mg/dL"}),
        (
            2,
            0,
            "2030-05-10 10:00:00",
            9.1,
            {"measurement_source_value": "718-7", "unit_source_value": "g/dL"},
        ),
    )
    first, second = (item for item, *_ in events_of(read(concept=None, measurement=rows)))
    assert first == Item("", "umol/L", code="3016723", system="omop")
    assert second == Item("718-7", "g/dL", code="718-7", system="loinc")


def test_a_rarer_unit_comes_from_the_concept_table(read):
    rows = measurements((2, 3016723, "2030-05-10 09:00:00", 88.0, {"unit_concept_id": 16}))
    assert events_of(read(measurement=rows))[0][0].unit == "nmol/L"


def test_midnight_is_a_date_only_for_an_item_that_has_no_other_time(read):
    rows = measurements(
        *[(2, 3016723, f"2030-05-{day} 00:00:00", 80.0) for day in ("08", "09", "10")],
        (2, 3027018, "2030-05-10 00:00:00", 71.0),
        (2, 3027018, "2030-05-10 01:00:00", 72.0),
    )
    found = [(hours, value) for _, hours, value in events_of(read(measurement=rows))]
    assert sorted(found) == [(-36, 80), (-12, 71), (-12, 80), (-11, 72), (12, 80)]


def test_an_item_that_is_mostly_at_midnight_has_dates_there(read):
    times = ["07 00:00:00", "08 00:00:00", "10 00:00:00", "10 09:00:00"]
    rows = measurements(*[(2, 3016723, f"2030-05-{time}", 80.0) for time in times])
    assert [hours for _, hours, _ in events_of(read(measurement=rows))] == [-60, -36, -3, 12]


def test_a_diagnosis_at_midnight_is_not_known_that_morning(read):
    starts = ["2030-05-10 00:00:00", "2030-05-10 09:00:00"]
    rows = pd.DataFrame(
        {"person_id": 2, "condition_concept_id": [11, 12], "condition_start_datetime": starts}
    )
    found = events_of(
        read(condition_occurrence=rows.assign(condition_type_concept_id=32840), measurement=None)
    )
    assert [hours for _, hours, _ in found] == [-3, 12]


def test_a_diagnosis_counts_from_its_visits_end_unless_recorded_earlier(read):
    rows = pd.DataFrame(
        {
            "person_id": 2,
            "condition_source_value": ["coded", "admission", "listed", "in a stay", "open stay", "no visit"],
            "condition_start_date": ["2030-05-08"] * 5 + ["2030-05-02"],
            "visit_occurrence_id": [7, 7, 7, None, 9, None],
            "condition_status_concept_id": [0, 32890, 0, 0, 0, 0],
            "condition_type_concept_id": [0, 0, 32840, 0, 0, 0],
        }
    )
    visits = pd.DataFrame(
        [
            (2, 6, "2030-04-01", "2030-04-03"),
            (2, 7, "2030-05-07", "2030-05-12"),
            (2, 8, "2030-05-08", "2030-05-08"),
            (2, 9, "2030-05-08", None),
            (1, 10, "2030-05-01", "2030-05-03"),
        ],
        columns=["person_id", "visit_occurrence_id", "visit_start_date", "visit_end_date"],
    )

    def days(**tables):
        table = read(condition_occurrence=rows, measurement=None, **tables)
        found = {item.label: hours / 24 for item, hours, _ in events_of(table)}
        return [found[label] for label in rows["condition_source_value"]]

    assert days() == [28.5, -1.5, -1.5, 28.5, 28.5, 22.5]
    assert days(visit_occurrence=visits) == [2.5, -1.5, -1.5, 2.5, 2.5, 22.5]


def test_a_coders_code_among_the_observations_is_a_diagnosis(read):
    rows = pd.DataFrame(
        {"person_id": [2], "observation_date": "2030-05-10", "observation_source_value": "Z86.73"}
    )
    ((item, hours, _),) = events_of(read(observation=rows, measurement=None))
    assert (item.code, item.kind, hours / 24) == ("Z86.73", "fact", 30.5)
    answer = rows.assign(observation_source_value="Q12.3", value_as_number=4)
    assert events_of(read(observation=answer, measurement=None))[0][2] == 4


def test_a_medicine_counts_until_its_end(read):
    drugs = cdm()["drug_exposure"].assign(drug_exposure_start_date="2030-05-01")
    table = read(drug_exposure=drugs.assign(drug_exposure_end_date="2030-05-20"), condition_occurrence=None)
    assert [hours / 24 for _, hours, _ in events_of(table, 1)] == [-8.5]
    assert hours_until(table[1:], "end") == pytest.approx([10.5 * 24])
    table = read(drug_exposure=drugs.assign(drug_exposure_end_date="9999-12-31"), condition_occurrence=None)
    assert hours_until(table[1:], "end") == [100 * 365 * 24]


def test_no_address_or_free_text_is_kept(read):
    observations = pd.DataFrame(
        {
            "person_id": 2,
            "observation_date": "2030-05-01",
            "observation_concept_id": [14, 21, 22, 23],
            "value_as_number": [90210, None, None, None],
            "value_as_string": [None, "lives with Ann Example", "negative", None],
            "value_as_concept_id": [0, 0, 0, 15],
        }
    )
    table = read(observation=observations, measurement=None)
    assert [value for *_, value in events_of(table)] == ["negative", "Detected"]
    assert "Example" not in table.to_csv()
    assert b"address" not in pickle.dumps(table)


def test_an_infant_with_only_a_year_of_birth_has_no_age(read):
    assert read(pd.Series(NOON, [3]))[["age", "sex"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"index_time": pd.Series(NOON, [1, 77])}, "1 of the 2 ids"),
        ({"index_time": pd.Series(NOON, ["a"])}, "whole numbers"),
        ({"index_time": pd.Series([NOON, None], [1, 2])}, "empty for 1 people"),
        ({"index_time": pd.Series(pd.Timestamp("1960-01-01"), [1])}, "before the date of birth"),
        ({"index_time": INDEX_TIME.dt.tz_localize("UTC")}, "time zone"),
        ({"person": None}, "no table person"),
        ({"measurement": pd.DataFrame({"subject": [1]})}, "no column person_id"),
        ({"measurement": pd.DataFrame({"person_id": [1]})}, "no column measurement_date"),
        ({"measurement": pd.DataFrame({"person_id": ["Ann Example"]})}, "whole numbers in person_id"),
        ({"measurement": measurements((1, 0, "2030-01-01", "Ann Example"))}, "value_as_number"),
    ],
)
def test_bad_input_names_its_cause_and_no_patient(read, arguments, message):
    with pytest.raises(ValueError, match=message) as error:
        read(**arguments)
    assert "Example" not in str(error.value)


@given(st.lists(st.tuples(st.sampled_from([1, 2]), st.integers(-50, 50)), min_size=1, max_size=4))
def test_a_row_is_the_same_alone_as_among_others(tmp_path_factory, asked):
    folder = write(cdm(), tmp_path_factory.mktemp("cdm"))
    people, hours = zip(*asked, strict=True)
    index_time = pd.Series(NOON + pd.to_timedelta(hours, "h") + pd.Timedelta("1min"), people)
    together = mt.read_omop(folder, index_time=index_time)
    alone = mt.read_omop(folder, index_time=index_time[-1:])
    assert events_of(alone) == events_of(together, -1)
    assert alone["age"].iloc[0] == together["age"].iloc[-1]
