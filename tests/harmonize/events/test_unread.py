"""A code or a name that can't be read is no evidence that a condition or a medicine is absent."""

import warnings

import pandas as pd
import pytest

import skmedtx as mt
from skmedtx._utils._events._items import Item
from skmedtx.clinical._data import DATA, read_toml
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._events._items._drug_names import medicines
from skmedtx.harmonize._events._items._facts import stated_concepts
from skmedtx.harmonize._events._items._unread import ANY_CONDITION, ANY_MEDICINE, may_state


def source(*facts):
    """Each row has one fact: a label, a code, a system and perhaps an hour."""
    events = pd.DataFrame([(*fact, 0)[:4] for fact in facts], columns=["item", "code", "system", "hour"])
    call = {"item": "item", "code": "code", "system": "system", "time": "hour", "time_unit": "h"}
    return mt.attach_events(events[[]].rename_axis("row"), events.rename_axis("row"), on="row", **call)


def named(*labels):
    return [(label, "", "") for label in labels]


def column(name, X, steps=None):
    with warnings.catch_warnings(action="ignore", category=mt.SkmedtxWarning):
        steps = steps or mt.make_harmonizer(
            {name: {}, "asthma": {}, "ace_inhibitor": {}}, window=("0h", "24h")
        ).fit(X)
        return [None if pd.isna(value) else value for value in steps.transform(X)[name]]


def test_a_source_of_unknown_brands_has_no_false_zeros():
    X = source(
        *named("Ramipril", "Sortivas 20 mg", "アトルバスタチン", "Ondansetron", "Sodium chloride 0.9% bag")
    )
    assert column("statin", X) == [0, None, None, 0, 0]


def test_a_rare_unknown_name_may_be_any_drug_unless_many_rows_have_one():
    X = source(*named("Zorbatrex", *["Ramipril"] * 19))
    assert column("statin", X) == [None] + [0] * 19
    more = pd.DataFrame({"row": [1, 2, *range(20)], "name": ["Zorbatrex"] * 2 + ["Ramipril"] * 20})
    assert column("statin", mt.attach_events(X, more, on="row", time=None, item="name")) == [0] * 20


@pytest.mark.parametrize(
    ("label", "taken"),
    [
        ("Aspirin 75mg gastro-resistant tablets", 1),
        ("Aspirin liquid gel", 1),
        ("Aspirin EC (do not crush)", 1),
        ("Aspirin 81 mg, hold if platelets < 50", 1),
        ("Aspirin (no loading dose)", None),
        ("Aspirin on hold", None),
        ("Aspirin allergy", 0),
        ("Aspirin (stopped by the surgeons)", 0),
    ],
)
def test_a_dose_form_or_a_direction_denies_no_drug(label, taken):
    assert column("aspirin", source(*named("Ramipril", label))) == [0, taken]


def test_an_unknown_name_speaks_only_for_the_window_and_a_code_for_ever():
    drugs = [("Ramipril", "", ""), ("Sortivas", "", ""), ("Sortivas", "", "", -5), ("Sortivas", "", "", 25)]
    assert column("statin", source(*drugs)) == [0, None, 0, 0]
    codes = [("", "J45", "icd10"), ("", "X77", "local", -900), ("", "X77", "local", 25)]
    assert column("diabetes", source(*codes)) == [0, None, 0]


def test_a_name_that_the_user_mapped_is_read():
    X = source(*named("Ramipril", "Sortivas"))
    steps = mt.make_harmonizer(["statin", "warfarin"]).set_params(
        labelmatcher__mapping={"*": {"Sortivas": "statin"}}
    )
    assert column("warfarin", X, steps.fit(X)) == [0, 0]


def test_a_snomed_code_that_is_not_listed_leaves_what_it_mentions_missing():
    known = ("Asthma", "195967001", "snomed")
    X = source(
        known, ("Diabetic foot ulcer", "371087003", "snomed"), ("Viral sinusitis", "444814009", "snomed")
    )
    assert column("diabetes", X) == [0, None, 0]
    assert column("asthma", X) == [1, 0, 0]


def test_a_source_that_was_never_learnt_heeds_every_unread_fact():
    steps = mt.make_harmonizer(["statin", "ace_inhibitor"]).fit(
        mt.stack_sources({"old": source(*named("Ramipril"))})
    )
    X = source(*named("Ramipril", "Ramipril"))
    X = mt.attach_events(X, pd.DataFrame({"row": [1], "name": "Sortivas"}), on="row", time=None, item="name")
    assert column("statin", X.assign(source="new"), steps) == [0, None]


@pytest.mark.parametrize(
    ("label", "code", "system", "doubted", "not_doubted"),
    [
        ("Adenocarcinoma of sigmoid", "1", "snomed", "colorectal_cancer", "lung_cancer"),
        ("Hypertensive urgency", "1", "snomed", "hypertension", ANY_CONDITION),
        ("Hypertrophy of tonsils", "1", "snomed", None, "hypertension"),
        ("Cholecystitis", "1", "local", None, ANY_MEDICINE),
        ("Hartfalen", "1", "snomed", ANY_CONDITION, ANY_MEDICINE),
        ("Insuficiencia cardiaca no especificada", "1", "snomed", ANY_CONDITION, ANY_MEDICINE),
        ("", "320128", "omop", ANY_CONDITION, None),
        ("Pulmonary hypertension", "70995007", "snomed", None, "hypertension"),
        ("", "49436004", "snomed", "heart_disease", "diabetes"),
        ("", "4019", "icd10", ANY_CONDITION, ANY_MEDICINE),
        ("", "I10", "icd9", ANY_CONDITION, ANY_MEDICINE),
        ("", "I27", "icd10", "pulmonary_hypertension", "diabetes"),
        ("", "C10", "atc", "statin", "warfarin"),
        ("", "861007", "RxNorm", ANY_MEDICINE, ANY_CONDITION),
        ("Sortivas 20 mg", "1", "snomed", ANY_MEDICINE, ANY_CONDITION),
        ("", "93000", "CPT4", None, ANY_CONDITION),
        ("Ipratropium", "", "", None, "opioid"),
        ("Enoxaparin syringe", "", "", "anticoagulant", ANY_MEDICINE),
        ("D5W", "", "", None, ANY_MEDICINE),
        ("NS", "", "", None, ANY_CONDITION),
        ("I10", "", "", ANY_CONDITION, None),
        ("Sortivas cream", "", "", None, ANY_MEDICINE),
        ("Estradiol 1 mg", "", "", "hormone_replacement", ANY_CONDITION),
    ],
)
def test_what_a_fact_may_state(label, code, system, doubted, not_doubted):
    found = {
        name for group in may_state(Item(label, code=code, system=system, kind="fact")) for name in group
    }
    assert doubted is None or doubted in found
    assert not_doubted not in found


def test_a_cell_may_list_codes_and_a_name_stands_in_for_another_systems():
    listed = Item(code="I10, E11.9; 428.0", system="icd10", kind="fact")
    assert set(stated_concepts(listed)) == {"hypertension", "diabetes"}
    assert column("asthma", source(("", "I10", "icd10"), ("Asthma", "493.90", "icd10"))) == [0, 1]


@pytest.mark.parametrize(
    ("label", "concept"),
    [
        ("Metformina 850 mg comprimidos", "metformin"),
        ("Furosemid 40", "loop_diuretic"),
        ("hidroclorotiazida", "thiazide"),
        ("Simvastatine", "statin"),
        ("amoxicilina", "antibiotic"),
        ("Lévothyroxine sodique", "levothyroxine"),
        ("morfina", "opioid"),
    ],
)
def test_a_name_in_another_language(label, concept):
    assert concept in medicines(label)


@pytest.mark.parametrize(
    "label", ["Hidrocortisona crema", "Aripiprazole", "April", "Lit candle", "Core needle"]
)
def test_names_that_only_look_alike(label):
    assert set(medicines(label)) <= {"antipsychotic"}


def test_related_facts_are_of_flags():
    concepts = read_toml(DATA / "related_facts.toml")["may_be"]
    assert {vocabulary()[name].type for name in concepts} == {"boolean"}
