"""Each rule by which a label is read, on a label that needs it."""

import pytest

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._abbreviations import is_contraction, truncation_score
from skmedtx.clinical._labels._candidates import find_candidate, gist, label_candidates
from skmedtx.clinical._labels._compounds import split_compound, split_off_name
from skmedtx.clinical._labels._names import NameIndex
from skmedtx.clinical._labels._patterns import without_shared_affixes
from skmedtx.clinical._labels._words import core_words, split_label, stated_codes, stem
from skmedtx.clinical._labels._written_units import written_units


def candidate(label, name, own=(), prose=False):
    return next((found for found in label_candidates(label, own, prose) if found.field.name == name), None)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("allergies", "allergy"),
        ("cells", "cell"),
        ("bias", "bias"),
        ("status", "status"),
        ("basline", "baseline"),
        ("patent", "patent"),
        ("deprived", "deprived"),
        ("examine", "examine"),
    ],
)
def test_stems(word, expected):
    assert stem(word) == expected


@pytest.mark.parametrize(
    ("label", "core"),
    [("weight 2019", [0]), ("weight visit 2", [0, 2]), ("visit reason", [0, 1]), ("time of death", [0, 2])],
)
def test_core_words(label, core):
    assert core_words(split_label(label)) == core


def test_a_number_in_brackets_is_no_unit():
    assert split_label("item (1)").words == ("item", "1")


def test_only_the_start_of_a_long_label_is_read():
    assert len(split_label("ab " * 40).words) == 24
    assert split_label("x" * 299 + "yz").words == ("x" * 299 + "y",)


@pytest.mark.parametrize(
    ("label", "codes"),
    [
        ("sex (1=boy, 2=girl)", {1: "boy", 2: "girl"}),
        ("sex (1: boy, 2: girl)", {1: "boy", 2: "girl"}),
        ("smoker (yes-1, no-2)", {1: "yes", 2: "no"}),
        ("interleukin (IL-6)", {}),
        ("sex..1...male..2...female.", {1: "male", 2: "female"}),
        ("sex_male_1_female_2", {1: "male", 2: "female"}),
        ("sex_1_male_2_female_0", {}),
        ("visit_1_male", {}),
    ],
)
def test_stated_codes(label, codes):
    assert dict(stated_codes(label, None)) == codes
    assert dict(stated_codes("q7", label)) == codes


@pytest.mark.parametrize(
    ("label", "unit"),
    [
        ("cells /uL", "1/uL"),
        ("pulse/bpm", "1/min"),
        ("pressure_mmHg", "mmHg"),
        ("girth in", "in"),
        ("girth in total", None),
        ("pain in chest", None),
        ("waist hip ratio", None),
        ("item 109", None),
    ],
)
def test_a_unit_among_the_words(label, unit):
    assert next((found for found, _ in written_units(split_label(label))), None) == unit


@pytest.mark.parametrize(
    ("typed", "word", "score"),
    [
        ("creatin", "creatinine", 0.88),
        ("album", "albumin", 0.88),
        ("heart", "heartburn", 0.76),
        ("gluc", "glucos", 0.76),
        ("glu", "glucose", 0.68),
        ("gl", "glucose", 0),
        ("diabetic", "diabetes", 0.84),
        ("cardiac", "cardio", 0),
        ("thrombus", "thrombocyte", 0),
    ],
)
def test_a_word_cut_short_or_with_another_ending(typed, word, score):
    assert truncation_score(typed, word) == score


@pytest.mark.parametrize(
    ("typed", "name", "fits"),
    [
        ("trgl", "triglyceride", True),
        ("sb", "shortness of breath", True),
        ("hemglob", "hemoglobin", True),
        ("heglob", "hemoglobin", False),
        ("hemglo", "hemoglobin", False),
        ("hemglab", "hemoglobin", False),
        ("trlg", "triglyceride", False),
        ("rgl", "triglyceride", False),
        ("sx", "shortness of breath", False),
        ("bp", "systolic blood pressure", False),
        ("sbp", "systolic blood", False),
        ("sb", "systolic blood pressure", False),
    ],
)
def test_contractions(typed, name, fits):
    assert is_contraction(typed, tuple(name.split())) == fits


@pytest.mark.parametrize(
    "pieces",
    ["dm hx", "height lbs", "is male", "heartburn", "heartrate", "lbsheight", "sheight", "weight" * 7],
)
def test_a_compound_splits_into_known_words(pieces):
    assert split_compound(pieces.replace(" ", "")) == tuple(pieces.split())


@pytest.mark.parametrize(
    ("key", "parts"),
    [
        ("scalcium", ("s", "calcium")),
        ("fcalcium", ("f", "calcium")),
        ("calciumbl", ("calcium", "bl")),
        ("calciumqz", ("calcium", "qz")),
        ("salt", None),
        ("calciumqzx", ("calcium", "qzx")),
        ("calcium123", None),
        ("urinecalcium" + "q" * 30, None),
        ("totalcholesterol", None),
    ],
)
def test_a_name_is_split_off(key, parts):
    assert split_off_name(key) == parts


FIELDS = [
    Field("gravel_weight", "number", hints=("cobble size", "-")),
    Field("boulder_diameter", "number"),
    Field("quartzite_present", "boolean"),
    Field("urine_sandstone", "number"),
    Field("pebble", "number", synonyms=("pebbledash", "flint", "flintstone", "pc granite")),
    Field("gravelpit", "number", synonyms=("wrist", "of")),
    Field("limestone", "number", synonyms=("one two three four five six seven",)),
    Field("sedimentation_layer", "number"),
]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("cobble size", {"gravel_weight": 0.7}),
        ("cobble", {}),  # part of a hint
        ("weight gravel", {"gravel_weight": 0.99}),
        ("gravel", {"gravel_weight": 0.62, "gravelpit": 0.68}),
        ("boulder", {"boulder_diameter": 0.62}),
        ("diameter", {"boulder_diameter": 0.68}),
        ("diameter chalk", {}),
        ("quartzite", {"quartzite_present": 0.62}),
        ("sandstone", {}),  # "urine" changes what is measured
        ("five", {}),
        ("lmst", {"limestone": 0.58}),
        ("lmstn", {"limestone": 0.71}),
        ("sdmnttn layer", {"sedimentation_layer": 0.92}),
        ("lm", {}),
        ("boulderdia", {"boulder_diameter": 0.7}),
        ("gravelweigth", {"gravel_weight": 0.87}),
        ("pocgranite", {}),
        ("flnti", {}),  # too short for a typo of any kind
        ("boulderdiameterr", {"boulder_diameter": 0.87}),
        ("boulder dia", {"boulder_diameter": 0.83}),
        ("bouldeamete", {}),  # its letters are in the name, but it is neither a start nor a contraction
        ("flint", {"pebble": 0.98}),
        ("wrist pebbel", {"gravelpit": 0.98, "pebble": 0.71}),
        ("over pebbel", {"pebble": 0.71}),
        ("ankle pebbel", {}),
    ],
)
def test_the_score_of_each_kind_of_name(label, expected):
    words = label.split()
    best = {}
    for hit in NameIndex(FIELDS).hits(words, range(len(words))):
        best[hit.field.name] = max(round(hit.score, 2), best.get(hit.field.name, 0))
    assert best == expected


@pytest.mark.parametrize(
    ("label", "name", "score"),
    [
        ("baseline weight", "weight", 0.985),
        ("weight 2", "weight", 0.96),
        ("glucose 3 h", "glucose", 0.92 * 0.96),
        ("weight qzx", "weight", 0.72),
        ("weight qzxw", "weight", 0.72),
        ("weight insuli", "weight", 0.72),  # too short to be surely a typo
        ("weight ldl", "weight", 0.72),  # too short to be surely another name
        ("asthma qzx", "asthma", 0.6),
        ("asthma yes/no", "asthma", 0.985),
        ("male", "sex", 0.99),
        ("scalcium", "calcium", 0.76 * 0.985),
    ],
)
def test_what_each_other_word_costs(label, name, score):
    assert candidate(label, name).score == pytest.approx(score)


@pytest.mark.parametrize(
    ("description", "score"),
    [("weight of the liver", 0.98), ("qzxw weight", 0.98), ("liver weight", 0.8)],
)
def test_a_description_may_have_other_words(description, score):
    neutral = 0.985 ** (len(description.split()) - 2)
    assert candidate(description, "weight", prose=True).score == pytest.approx(score * neutral)


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("weight change", "weight"),
        ("weight 13", "weight"),
        ("weight liver", "weight"),
        ("weight creatnine", "weight"),
        ("weight qzx qzy qzw", "weight"),
        ("stroke 3 days", "stroke"),
        ("asthma no", "asthma"),
        ("asthma yes father", "asthma"),
        ("glucose 0 days", "glucose"),
        ("calcium/Cr", "calcium"),  # a divisor
        ("stroke_postop", "stroke"),  # an outcome, and no history
        ("stroke or TIA", "stroke"),
        ("ecg lvh qzx", "resting_ecg"),  # one category of three says nothing of the others
        ("morphine", "mchc"),
        ("family weight", "weight"),
        ("total", "total_cholesterol"),
        ("m", "sex"),
        ("normal", "resting_ecg"),
    ],
)
def test_a_label_that_is_no_candidate_at_all(label, name):
    assert candidate(label, name) is None


@pytest.mark.parametrize(
    ("label", "name", "unit", "variant", "value"),
    [
        ("weight 12", "weight", None, "12", None),
        ("glucose 3 hours", "glucose", None, "3h", None),
        ("weight 3 qzx", "weight", None, "3", None),
        ("weight (1)", "weight", None, None, None),
        ("weight (ratio)", "weight", None, None, None),
        ("asthma (%)", "asthma", None, None, None),
        ("asthma (kg)", "asthma", None, None, None),
        ("mother's", "maternal_age", None, None, None),
        ("age years", "age", "year", None, None),
        ("sex male", "sex", None, None, "male"),
        ("sex woman", "sex", None, None, "female"),
        ("sex (male/female)", "sex", None, None, None),
        ("women", "sex", None, None, "female"),
    ],
)
def test_what_the_other_words_say(label, name, unit, variant, value):
    assert candidate(label, name)[2:5] == (unit, variant, value)


def test_the_users_own_fields():
    girth, tall = Field("girth", "number"), Field("lanky", "boolean", cutpoint=190)
    assert candidate("girth cm", "girth", (girth,)).unit == "cm"
    assert candidate("girth m", "girth", (girth,)).unit is None  # nothing confirms a lone letter
    assert candidate("lanky 190", "lanky", (tall,)).score == 1
    assert candidate("lanky 180", "lanky", (tall,)) is None
    assert candidate("lanky highest", "lanky", (tall,)) is None  # only a number has variants


@pytest.mark.parametrize(
    ("name", "kind", "expected"),
    [
        ("hr", None, "heart_rate"),
        ("weight", "boolean", None),
        ("weight qzx", None, None),
        ("male", None, None),
        ("time", None, None),
        ("prot", None, "total_protein"),
        ("educ", None, "education_years"),
        ("polys", None, "neutrophils_percent"),
        ("prior stroke", None, "stroke"),
        ("qzx", None, None),
    ],
)
def test_the_concept_of_a_fields_name(name, kind, expected):
    found = find_candidate(name, kind)
    assert (found.field.name if found else None) == expected


@pytest.mark.parametrize(
    ("label", "words", "unit"),
    [
        ("tendon_mm", "tendon", "mm"),
        ("tendon (mm)", "tendon", "mm"),
        ("tendon mm thick", "tendon mm thick", None),
        ("tendon m", "tendon m", None),
        ("tendon 1", "tendon", None),
        ("q1", "q 1", None),
        ("baseline value", "baseline value", None),
        ("baseline mm", "mm", "mm"),
        ("?", "?", None),
    ],
)
def test_the_gist_of_an_unknown_label(label, words, unit):
    assert gist(label) == (tuple(words.split()), unit)


@pytest.mark.parametrize(
    ("labels", "first"),
    [
        ("qzx_age qzx_sex qzx_bmi id", "age"),
        ("qzx_age qzx_sex qzx", None),
        ("qzx_age qzx_sex qzx_bmi a b c d", "age"),  # unrelated columns have no say
        ("qzx_age qzx_sex qzx_bmi ldl hdl alt crp", None),
        ("r7_age r7_sex r7_bmi", "age"),
        ("r7_age r7_sex r7_bmi r8_age r8_sex r8_bmi", None),
        ("target_ldl target_hdl target_bmi", None),
        ("glucose_a glucose_b glucose_c", None),
    ],
)
def test_an_affix_that_most_labels_share(labels, first):
    assert without_shared_affixes(labels.split()).get(labels.split()[0]) == first
