"""What is proposed, what vetoes it, and when the matcher abstains."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skmedtx import DoubtWarning, LabelMatcher, make_harmonizer
from skmedtx.clinical._labels._candidates import label_candidates
from skmedtx.clinical._standard_codes import StandardCode
from skmedtx.harmonize._columns._raw import Column
from skmedtx.harmonize._columns._source_column import read_columns
from skmedtx.harmonize._matching._context import Context
from skmedtx.harmonize._matching._deciding import THRESHOLD
from skmedtx.harmonize._matching._stages import match_and_plan
from skmedtx.harmonize._matching._targets import Targets

pytestmark = pytest.mark.filterwarnings("ignore::skmedtx.SkmedtxWarning")

N = 120


def normal(mean, sd, seed=0, decimals=1):
    return np.random.default_rng(seed).normal(mean, sd, N).round(decimals)


def flags(seed=0):
    return (np.random.default_rng(seed).random(N) < 0.3).astype(int)


def pooled(columns, **options):
    """The vocabulary's field for each column, or None."""
    matcher = LabelMatcher(**options).fit(pd.DataFrame(columns))
    fields = {label: entry["field"] for label, entry in matcher.mapping_["table"].items()}
    return {
        label: name if name and matcher.fields_[name]["concept"] else None for label, name in fields.items()
    }


def test_a_doubtful_match_keeps_its_label_and_gets_a_suggestion():
    table, matcher = pd.DataFrame({"age": normal(60, 9), "vent": flags(), "qq": flags(1)}), LabelMatcher()
    with pytest.warns(DoubtWarning, match="1 column kept apart"):
        assert_array_equal(matcher.fit_transform(table)["vent"], table["vent"])
    first, second, _ = matcher.report().itertuples()
    assert (first.column, first.suggestion, first.doubtful) == ("vent", "mechanical_ventilation", True)
    assert 0 < first.score < THRESHOLD <= second.score


def test_with_a_schema_it_is_left_out_and_matters_only_if_it_is_wanted():
    table = pd.DataFrame({"age": normal(60, 9), "vent": flags()})
    with pytest.warns(DoubtWarning, match="1 column left out"):
        output = LabelMatcher(["age", "mechanical_ventilation"]).fit_transform(table)
    assert output["mechanical_ventilation"].isna().all()
    assert not LabelMatcher(["age"]).fit(table).report()["doubtful"].any()


def test_what_may_be_an_excluded_field_is_dropped():
    table = pd.DataFrame({"age": normal(60, 9), "vent": flags()})
    assert list(LabelMatcher(exclude=["mechanical_ventilation"]).fit_transform(table)) == ["age"]


def test_the_doubts_that_would_pool_most_come_first():
    sparse = np.where(np.arange(N) < 30, flags(), np.nan)
    report = (
        LabelMatcher().fit(pd.DataFrame({"age": normal(60, 9), "vaso": sparse, "vent": flags()})).report()
    )
    assert report["column"].tolist() == ["vent", "vaso", "age"]


@pytest.mark.parametrize(
    ("label", "values", "field"),
    [
        ("Sodium [135 - 145]", normal(139, 3), "sodium"),
        ("Calcium (ref: 2.1-2.6 mmol/L)", normal(2.3, 0.1), "calcium"),
        ("Calcium (mmol/L, 2.1-2.6)", normal(2.3, 0.1), "calcium"),
        ("Magnesium 1.7-2.2", normal(2, 0.2), "magnesium"),
        ("CRP (<5)", np.exp(normal(1, 1)), "crp"),
        ("ECOG (>1)", flags(), None),
        ("Participant's pulse", normal(72, 9), "heart_rate"),
        ("Creatinine (S)", normal(80, 15), "creatinine"),
        ("Q12. Height", normal(170, 9), "height"),
        ("Pre-op haemoglobin", normal(13, 1.5), "haemoglobin"),
        ("albumin_week_0", normal(40, 4), "albumin"),
        ("fio21", normal(0.5, 0.1, decimals=2), "fio2"),
        ("white_cells", normal(7, 2), "wbc"),
        ("t_bilirubin", np.exp(normal(2.3, 0.5)), "total_bilirubin"),
        ("bp_d", normal(78, 10), "diastolic_bp"),
        ("apgar 5 min", np.arange(N) % 4 + 7, "apgar_5"),
        ("myoinfarc", flags(), "myocardial_infarction"),
        ("family history of MI", flags(), "family_history_chd"),
        ("C/K", np.exp(normal(4.7, 0.6)), None),
        ("weight", np.exp(normal(10.3, 0.7)), None),
        ("Ht", normal(168, 9), "height"),
        ("blood pressure", normal(76, 11), "diastolic_bp"),
        ("w", normal(5, 1), None),
        ("Age/Sex", [f"{30 + row // 2}{'MF'[row % 2]}" for row in range(N)], "age"),
        ("station", flags(), None),
        ("p_age", normal(50, 12), None),
        ("age_m", normal(50, 12), None),
        ("walking_weight", normal(70, 12), None),
        ("tidal_volume_ml_kg", normal(7, 1), None),
        ("cd4 %", normal(28, 8), None),
        ("Weight (kg/fortnight)", normal(70, 12), None),
        ("nihss", flags(), None),
        ("respiratory rate", normal(95, 12), None),
        ("loinc_2160_0", normal(1, 0.2), "creatinine"),
        ("Conditions, check all that apply (choice=Asthma)", flags(), "asthma"),
        ("Family history (choice=Stroke)", flags(), "family_history_stroke"),
        ("Allergies (choice=Aspirin)", flags(), None),
        ("Asthma (choice=No)", flags(), None),
        ("asthma___1", flags(), "asthma"),
        ("asthma___0", flags(), None),
        ("Креатинин, мкмоль/л", normal(80, 15), "creatinine"),
        ("身高(厘米)", normal(165, 8), "height"),
        ("albumin.before.surgery", normal(40, 4), "albumin"),
        ("Has a doctor ever told you that you have gout?", flags(), "gout"),
        ("Diabetes (years)", np.exp(normal(2, 0.6)), "diabetes_duration"),
        ("Hepatitis B (HBsAg) surface antigen", flags(), "hepatitis_b"),
        ("Congestive HF", flags(), "heart_failure"),
        ("ED LOS", np.exp(normal(1.5, 0.5)), None),
        ("Educational level (years)", normal(12, 3, decimals=0), "education_years"),
        ("stroke_tia", flags(), None),
        ("Diabetes education", flags(), None),
        ("PACU stay", np.exp(normal(1, 0.5)), None),
        ("pie diabetico", flags(), None),
        ("hyperk", flags(), None),
        ("fer", np.exp(normal(4.4, 0.4)), None),
        ("postop stroke", flags(), None),
        ("Active disease", flags(), None),
        ("Insulin index", np.exp(normal(2.2, 0.5)), None),
        ("Salivary cortisol", normal(12, 3), None),
        ("albumin/cr", normal(40, 4), None),
        ("sbp/10", normal(13, 2), None),
        ("live birth", flags(), None),
        ("ECOG", flags(), "ecog"),
        ("race3", ["white", "black", "asian"] * 40, None),
        ("status", ["alive", "dead"] * 60, "death"),
        ("graft", ["alive", "dead"] * 60, None),
        ("Tobacco use history", ["never", "former", "current"] * 40, "smoking_status"),
    ],
)
def test_a_lone_column(label, values, field):
    assert pooled({label: values})[label] == field


def test_a_name_of_two_letters_competes_with_a_hint():
    blood_count = {"Hb": normal(13.6, 1.3), "WBC": normal(7, 1.5), "Platelets": normal(250, 50)}
    assert pooled({"Ht": normal(41, 4), **blood_count})["Ht"] == "haematocrit"


def test_results_of_zero_do_not_count_against_a_name():
    values = np.where(np.arange(N) % 3, np.exp(normal(-1.8, 0.7)).round(2), 0)
    assert pooled({"eos": values})["eos"] == "eosinophils"


def test_a_lone_letter_before_the_name_is_no_unit():
    table = pd.DataFrame({"patient_s_length_of_stay": normal(7, 1)})
    assert "unit" not in LabelMatcher().fit(table).mapping_["table"]["patient_s_length_of_stay"]


def test_the_first_of_several_tick_boxes_is_not_yes():
    assert not any(pooled({"asthma___1": flags(), "asthma___2": flags(1)}).values())


def test_an_item_of_a_questionnaire_is_not_its_total():
    items = {f"gad_{number}": np.random.default_rng(number).integers(0, 4, N) for number in range(1, 8)}
    assert not any(pooled(items).values())


def test_a_tables_one_occasion_makes_no_repeats():
    columns = {"r7_age": normal(60, 9), "r7_bmi": normal(27, 4), "r7_asthma": flags()}
    assert list(pooled(columns).values()) == ["age", "bmi", "asthma"]


def test_a_sections_code_is_no_other_person_unless_it_repeats_the_table():
    section = {"zq_asthma": flags(), "zq_gout": flags(1), "zq_stroke": flags(2)}
    rest = {name: flags(seed) for seed, name in enumerate(["copd", "anaemia", "cancer", "epilepsy"], 3)}
    assert pooled(section | rest)["zq_gout"] == "gout"
    assert pooled(section | rest | {"asthma": flags(9)})["zq_gout"] is None


def test_the_highest_heart_rate_beside_other_extremes_is_no_exercise_test():
    highest = {"max_heart_rate": normal(130, 20)}
    assert pooled(highest)["max_heart_rate"] == "max_heart_rate"
    assert pooled(highest | {"min_sodium": normal(135, 3)})["max_heart_rate"] == "heart_rate_max"
    saved = LabelMatcher(mapping={"*": {"max_heart_rate": "heart_rate_max"}}).fit(pd.DataFrame(highest))
    assert saved.fields_["heart_rate_max"]["concept"] == "heart_rate"


def test_a_latin_ending_is_no_unit():
    assert not any(candidate.unit for candidate in label_candidates("creatum"))


def test_a_foreign_abbreviation_counts_only_in_a_table_of_its_language():
    rate = {"HF": normal(75, 11)}
    assert pooled(rate | {"age": normal(60, 9)})["HF"] is None
    assert pooled(rate | {"Körpergewicht": normal(78, 12), "Kreatinin": normal(80, 15)})["HF"] == "heart_rate"


def test_foreign_words_around_an_english_name_are_read():
    spanish = {"edad": normal(60, 9), "talla": normal(168, 9)}
    found = pooled(spanish | {"BMI ingreso": normal(27, 4), "HDL objetivo": normal(50, 9)})
    assert (found["BMI ingreso"], found["HDL objetivo"]) == ("bmi", None)


def test_rows_that_break_an_identity_veto_a_weak_label():
    height, bmi = normal(170, 9), normal(27, 4, seed=1)
    known = {"height": height, "bmi": bmi, "waist": normal(92, 11, seed=2)}
    assert pooled(known | {"bw": (bmi * (height / 100) ** 2).round(1)})["bw"] == "weight"
    assert pooled(known | {"bw": normal(78, 14, seed=3)})["bw"] is None


def test_adults_do_not_weigh_three_kilograms():
    weights = {"weight (g)": normal(3300, 450)}
    assert pooled(weights)["weight (g)"] == "weight"
    assert pooled(weights | {"age": normal(29, 5)})["weight (g)"] is None


def test_the_old_are_not_guessed_to_be_in_a_pregnancy():
    weeks = {"ga": normal(38.5, 2), "parity": np.arange(N) % 4}
    assert pooled(weeks | {"age": normal(29, 5)})["ga"] == "gestational_age"
    assert pooled(weeks | {"age": normal(74, 6)})["ga"] is None


@pytest.mark.parametrize(
    ("label", "description", "field"),
    [
        ("wt", "Minutes that the monitor was worn", None),
        ("weight", "Taken by a nurse", "weight"),
        ("weight", "Sampling weight (per cent)", None),
        ("weight", "Target for the diet", None),
    ],
)
def test_a_description_may_veto_a_label(label, description, field):
    assert pooled({label: normal(75, 12)}, descriptions={label: description})[label] == field


def planned_field(label, values, **stated):
    (column,) = read_columns({label: Column(values)}, {label: ("lab",)})
    context = Context(Targets({}, closed=False), [label], (), {})
    return match_and_plan([replace(column, **stated)], context)[0].plan.field


@pytest.mark.parametrize(
    ("stated", "field"),
    [
        ({"specimen": "Serum"}, "sodium"),
        ({"specimen": "Urine"}, "urine_sodium"),
        ({"specimen": "Pleural"}, None),
        ({"unit": "kg"}, None),
        ({"code": StandardCode("loinc", "2955-3")}, "urine_sodium"),
        ({"wording": "systolic pressure"}, "systolic_bp"),
    ],
)
def test_what_was_stated_of_a_column_outweighs_its_label(stated, field):
    assert planned_field("Sodium", normal(122, 6), **stated) == field


def test_an_old_and_a_new_systems_columns_feed_one_field():
    celsius, is_old = normal(37, 0.6), np.arange(N) < 50
    fahrenheit = np.where(is_old, celsius * 1.8 + 32, np.nan)
    table = pd.DataFrame({"Temp (F)": fahrenheit, "Temperature (C)": np.where(is_old, np.nan, celsius)})
    assert_allclose(make_harmonizer().fit_transform(table)["temperature"], celsius)


def test_twins_in_two_units_fill_each_other_in():
    kg = normal(78, 12)
    table = pd.DataFrame(
        {"weight_kg": np.where(np.arange(N) < 9, np.nan, kg), "weight_lb": (kg / 0.4536).round()}
    )
    output = make_harmonizer().fit_transform(table)
    assert list(output) == ["weight"]
    assert_allclose(output["weight"], kg, rtol=0.01)


def test_a_cuff_and_a_line_are_one_pressure_but_two_readings_are_not():
    first, second = normal(130, 18), normal(128, 18, seed=1)
    assert set(pooled({"cuff systolic": first, "arterial line systolic": second}).values()) == {"systolic_bp"}
    assert list(pooled({"sbp": first, "admission sbp": second}).values()) == ["systolic_bp", None]


def test_columns_in_unlike_units_that_neither_states_are_not_merged():
    is_old = np.arange(N) < 50
    columns = {
        "height": np.where(is_old, np.nan, normal(170, 9)),
        "stature": np.where(is_old, normal(67, 3), np.nan),
    }
    assert list(pooled(columns).values()) == ["height", None]


def test_a_long_table_is_refused_unless_its_values_are_left_out():
    table = pd.DataFrame({"Analyte": ["Sodium", "Urea", "ALT"] * 40, "Result value": normal(50, 30)})
    with pytest.raises(ValueError, match=r"attach_events.*item='Analyte', value='Result value'"):
        LabelMatcher().fit(table)
    assert list(LabelMatcher(exclude=["Result value"]).fit_transform(table)) == ["Analyte"]
    assert "Result value" in LabelMatcher().fit_transform(table.assign(Analyte=["left", "right"] * 60))


@pytest.mark.parametrize(
    "others", [{}, {"idade": normal(55, 9), "peso": normal(75, 9), "altura": normal(170, 8)}]
)
def test_a_denial_is_not_read_as_a_portuguese_preposition(others):
    assert pooled({"No diabetes": flags(), **others})["No diabetes"] is None


@pytest.mark.parametrize("gas", ["pO2", "pCO2"])
def test_a_venous_gas_is_not_the_arterial_one(gas):
    label = f"Venous {gas} (mmHg)"
    assert pooled({label: normal(44, 6)}) == {label: None}


@pytest.mark.parametrize(("highest", "is_kept"), [(350, True), (999, False)])
def test_an_assays_ceiling_is_no_missing_value_code(highest, is_kept):
    X = pd.DataFrame({"CRP (mg/L)": np.append(np.exp(normal(1.5, 0.4, decimals=2)).round(1), [highest] * 7)})
    assert (LabelMatcher().fit_transform(X)["crp"].max() == highest) == is_kept


def test_the_numbers_of_grades_are_their_own_coding_unless_they_start_at_zero():
    assert pooled({"tumour grade": [1, 2, 3] * 20}) == {"tumour grade": "tumour_grade"}
    assert pooled({"tumour grade": [0, 1, 2] * 20}) == {"tumour grade": None}


def test_a_far_fetched_reading_of_another_label_is_no_remainder_of_a_weight():
    assert pooled({"wt_kg": normal(70, 9), "hu_mg": normal(900, 99)})["wt_kg"] == "weight"


def test_alive_is_no_beside_dead():
    table = LabelMatcher().fit_transform(pd.DataFrame({"Death": ["alive", "dead"] * 20}))
    assert table["death"].tolist() == [0, 1] * 20


def test_no_marker_outweighs_m_and_f():
    is_male = flags()
    columns = {"creatinine (mg/dL)": normal(1.1, 0.15, decimals=2) - 0.3 * is_male}
    assert pooled({"sex": np.where(is_male, "M", "F"), **columns})["sex"] == "sex"


def test_a_column_with_an_empty_label_is_kept():
    X = pd.DataFrame({"age": normal(55, 9), "": normal(7, 2)})
    assert_array_equal(LabelMatcher().fit_transform(X)["unnamed"], X[""])


def test_an_acronym_competes_with_a_hint_that_fits_better():
    assert pooled({"bwt": normal(66, 11)})["bwt"] != "birth_weight"


def test_an_age_at_onset_beside_the_age_keeps_its_label():
    assert pooled({"age": normal(45, 9), "age_onset": normal(30, 8, seed=1)})["age_onset"] is None


def test_a_child_is_the_patient_if_no_one_else_has_an_age():
    child = {"child_age": normal(7, 2), "child_sex": np.where(flags(), "M", "F")}
    assert list(pooled(child).values()) == ["age", "sex"]
    assert list(pooled(child | {"age": normal(33, 5)}).values()) == [None, None, "age"]


def test_among_nutrients_a_mineral_may_be_an_intake():
    diet = {
        "kcal": normal(2000, 400),
        "fibre": normal(20, 5),
        "zinc": normal(12, 2),
        "serum iron": normal(16, 4),
    }
    assert [pooled(diet)[label] for label in ("zinc", "serum iron")] == [None, "iron"]
    assert pooled(diet | {"creatinine": normal(80, 12)})["zinc"] == "zinc"


def score_of(label, columns):
    return LabelMatcher().fit(pd.DataFrame(columns)).report().set_index("column").loc[label, "score"]


@pytest.mark.parametrize("n_more", [0, 4])
def test_a_letter_that_repeats_the_table_is_someone_else(n_more):
    more = {name: flags(seed) for seed, name in enumerate(["gout", "asthma", "copd", "cancer"][:n_more])}
    own = {"age": normal(30, 5), "weight": normal(70, 9), "waist": normal(90, 9), **more}
    other = {"q_age": normal(50, 9), "q_weight": normal(80, 9), "q_bmi": normal(25, 4)}
    assert [field for label, field in pooled(other | own).items() if label in other] == [None] * 3


def test_related_diagnoses_bear_out_a_short_form_but_no_narrower_name():
    named = {name: flags(seed) for seed, name in enumerate(["diabetes", "smoking", "stroke"], 1)}
    unrelated = {name: flags(seed) for seed, name in enumerate(["eczema", "cough", "fever"], 1)}
    assert score_of("HT", named | {"HT": flags()}) > score_of("HT", unrelated | {"HT": flags()})
    narrower = {"masked hypertension": flags()}
    assert score_of("masked hypertension", named | narrower) == score_of(
        "masked hypertension", unrelated | narrower
    )


def test_the_first_word_of_several_questions_is_no_sections_code():
    questions = ["Do you cough?", "Do you snore?", "Do you wheeze?", "Do your pupils smoke?"]
    others = ["asthma", "gout", "copd", "anaemia", "cancer"]
    columns = {label: flags(seed) for seed, label in enumerate(questions + others)}
    assert pooled(columns)["Do your pupils smoke?"] is None


@pytest.mark.parametrize(
    ("label", "values"), [("AF", normal(80, 20)), ("weight", flags()), ("trgl wombat", normal(130, 30))]
)
def test_a_far_fetched_field_is_not_suggested(label, values):
    (row,) = LabelMatcher().fit(pd.DataFrame({label: values})).report().itertuples()
    assert pd.isna(row.suggestion)
    assert not row.doubtful


@pytest.mark.parametrize(
    ("label", "codes", "expected"),
    [
        ("Diabetes (yes=1)", [1, 0], [1, 0]),
        ("Gout (2=no)", [1, 2], [1, 0]),
        ("Sex (F=1)", [1, 0], ["female", "male"]),
    ],
)
def test_one_stated_code_of_two_settles_the_other(label, codes, expected):
    assert LabelMatcher().fit_transform(pd.DataFrame({label: codes * 20})).iloc[:2, 0].tolist() == expected


def test_one_stated_code_settles_no_code_that_may_be_a_missing_value():
    table = LabelMatcher().fit_transform(pd.DataFrame({"Gout (1=yes)": [1, 8] * 20}))
    assert "gout" not in table or not table["gout"].eq(0).any()


def test_classes_may_be_roman_numerals():
    table = LabelMatcher().fit_transform(pd.DataFrame({"ASA": ["I", "II", "ASA III", "2E"] * 10}))
    assert table["asa_class"][:4].tolist() == [1, 2, 3, 2]
    table = LabelMatcher().fit_transform(pd.DataFrame({"ECOG": ["ECOG 0", "ECOG 1", "ECOG 2"] * 10}))
    assert table["ecog"][:3].tolist() == [0, 1, 2]


def test_lean_mass_tells_the_codes_of_sex_apart():
    is_male = flags()
    table = LabelMatcher().fit_transform(
        pd.DataFrame({"sex": 2 - is_male, "lean mass": normal(44, 5) + 16 * is_male})
    )
    assert_array_equal(table["sex"] == "male", is_male)
