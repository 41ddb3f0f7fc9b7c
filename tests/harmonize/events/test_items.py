"""Model-labelled items in the styles of several charting systems, with invented values."""

import warnings

import numpy as np
import pandas as pd
import pytest

from skmedtx import LabelMatcher, attach_events, make_harmonizer
from skmedtx._utils._events._items import Item
from skmedtx.harmonize._events._attaching import _attach
from skmedtx.harmonize._events._channels import item_key
from skmedtx.harmonize._events._items import _planning
from skmedtx.harmonize._events._items._facts import stated_concepts

# label ; unit ; specimen ; median ; spread ; field, or nothing if it must feed no known one
CHARTS = {
    "spelt out": """
        Heart Rate ; bpm ; ; 88 ; 18 ; heart_rate
        Heart Rate Alarm Upper ; bpm ; ; 120 ; 10 ;
        Pacemaker heart rate ; bpm ; ; 80 ; 8 ;
        Invasive Blood Pressure (systolic) ; mmHg ; ; 120 ; 22 ; systolic_bp
        Non-invasive blood pressure, diastolic ; mmHg ; ; 62 ; 13 ; diastolic_bp
        Cuff Pressure Mean ; mmHg ; ; 78 ; 14 ; mean_arterial_pressure
        Cuff pressure ; cmH2O ; ; 26 ; 3 ;
        Manual BP Systolic (right arm) ; mm Hg ; ; 120 ; 20 ; systolic_bp
        Pulmonary artery systolic pressure ; mmHg ; ; 38 ; 9 ; pulmonary_systolic_pressure?
        PA mean pressure ; mmHg ; ; 28 ; 7 ;
        Mean airway pressure ; cmH2O ; ; 11 ; 3 ;
        MAP ; cmH2O ; ; 60 ; 10 ;
        IABP Systolic ; mmHg ; ; 100 ; 15 ;
        MAP goal ; mmHg ; ; 65 ; 4 ;
        Respiratory Rate ; breaths/min ; ; 19 ; 5 ; respiratory_rate
        Set respiratory rate ; /min ; ; 16 ; 3 ;
        Respiratory rate (ventilator) ; /min ; ; 18 ; 4 ;
        Vent Rate ; /min ; ; 60 ; 14 ;
        Oxygen saturation by pulse oximetry ; % ; ; 96 ; 2 ; spo2
        SpO2 low limit ; % ; ; 90 ; 2 ;
        Central venous O2 saturation ; % ; ; 72 ; 7 ;
        Temperature in Fahrenheit ; ?F ; ; 98.8 ; 1.3 ; temperature
        Bladder Temperature ; °C ; ; 37.1 ; 0.7 ; temperature
        Skin Temperature ; °C ; ; 35.5 ; 1 ;
        Humidifier Temp ; °C ; ; 37 ; 0.4 ;
        Sodium (whole blood) ; mEq/L ; ; 138 ; 4 ; sodium
        Sodium (APACHE) ; mEq/L ; ; 138 ; 4 ;
        Sodium chloride 0.9% ; mL ; ; 120 ; 40 ;
        Potassium Chloride ; mEq ; ; 20 ; 6 ;
        Calcium gluconate ; g ; ; 2 ; 0.5 ;
        Calcium, ionized ; mmol/L ; ; 1.14 ; 0.1 ; ionised_calcium
        Calcium (total) ; mg/dL ; ; 8.4 ; 0.7 ; calcium
        Post filter ionised calcium ; mmol/L ; ; 0.35 ; 0.05 ;
        Glucose, point of care ; mg/dL ; ; 140 ; 40 ; glucose
        Glucose fingerstick (70-140) ; ; ; 140 ; 40 ; glucose
        pH (arterial) ; pH units ; ; 7.38 ; 0.07 ; ph
        pH (venous) ; ; ; 7.34 ; 0.07 ;
        Venous pCO2 ; mmHg ; ; 46 ; 8 ;
        Arterial pO2 ; mmHg ; ; 120 ; 35 ; pao2
        Arterial carbon dioxide pressure ; mmHg ; ; 41 ; 8 ; paco2
        Base excess, arterial ; mEq/L ; ; -1 ; 4 ; base_excess
        Haptoglobin ; mg/dL ; ; 150 ; 40 ;
        Carboxyhemoglobin ; % ; ; 2 ; 0.6 ;
        Hematocrit (calculated) ; % ; ; 31 ; 5 ; haematocrit
        FiO2 setting ; % ; ; 50 ; 12 ; fio2
        Fetal HR ; bpm ; ; 140 ; 9 ; fetal_heart_rate
        D-dimer DDU ; ng/mL ; ; 400 ; 90 ;
        Daily weight ; kg ; ; 81 ; 17 ; weight
    """,
    "terse": """
        hr ; ; ; 88 ; 18 ; heart_rate
        resp ; ; ; 19 ; 5 ; respiratory_rate
        spo2 ; ; ; 96 ; 2 ; spo2
        invasivesystolic ; ; ; 120 ; 22 ; systolic_bp
        nibp_dia ; ; ; 62 ; 13 ; diastolic_bp
        ARTm ; ; ; 78 ; 14 ; mean_arterial_pressure
        PAPs ; ; ; 40 ; 9 ;
        pulmonarydiastolic ; ; ; 20 ; 5 ;
        temp1 ; ; ; 37.1 ; 0.7 ; temperature
        Na ; mmol/L ; ; 138 ; 4 ; sodium
        K ; mmol/L ; ; 4.1 ; 0.5 ; potassium
        Cl ; mmol/L ; ; 104 ; 5 ; chloride
        Mg ; mg/dL ; ; 2 ; 0.3 ; magnesium
        iCa ; mg/dL ; ; 4.6 ; 0.4 ; ionised_calcium
        Creat ; umol/L ; ; 95 ; 30 ; creatinine
        alk. phos. ; Units/L ; ; 95 ; 30 ; alkaline_phosphatase
        T. bili ; mg/dL ; ; 0.9 ; 0.3 ; total_bilirubin
        ALT/SGPT ; Units/L ; ; 35 ; 12 ; alt
        PT ; sec ; ; 15 ; 2 ; prothrombin_time
        PT/INR ; ratio ; ; 1.3 ; 0.2 ; inr
        PTT ; sec ; ; 35 ; 7 ; aptt
        Plt x1000 ; K/mcL ; ; 210 ; 70 ; platelets
        WBC ; thou/cmm ; ; 11 ; 3 ; wbc
        Plt ; G/l ; ; 210 ; 70 ; platelets
        CK ; ; ; 4000 ; 1200 ; creatine_kinase
        RBC ; M/mcL ; ; 3.6 ; 0.6 ; rbc
        Lymphs ; % ; ; 12 ; 4 ; lymphocytes_percent
        Lymphs ; K/uL ; ; 1.3 ; 0.4 ; lymphocytes
        Polys ; % ; ; 78 ; 8 ; neutrophils_percent
        Diff: lymph ; ; ; 12 ; 4 ; lymphocytes_percent
        Trop-I ; ng/mL ; ; 0.4 ; 0.13 ; troponin_i
        CPK ; Units/L ; ; 3000 ; 900 ; creatine_kinase
        CPK-MB index ; % ; ; 3 ; 1 ;
        Total CO2 ; mmol/L ; ; 24 ; 4 ; bicarbonate
        Base deficit ; mEq/L ; ; 4 ; 1.3 ;
        PTT ratio ; ; ; 1.2 ; 0.2 ;
    """,
    "flowsheet and laboratory": """
        Vitals|Pulse ; ; ; 88 ; 18 ; heart_rate
        Vitals|NIBP|Mean ; ; ; 78 ; 14 ; mean_arterial_pressure
        Alarms|Heart rate ; ; ; 120 ; 10 ;
        Ventilator|Respiratory rate ; ; ; 16 ; 3 ;
        MAP (cuff) ; mmHg ; ; 78 ; 14 ; mean_arterial_pressure
        Sodium ; mmol/L ; Plasma ; 138 ; 4 ; sodium
        Sodium ; mmol/L ; Urine ; 70 ; 20 ; urine_sodium
        Sodium ; mmol/L ; Pleural fluid ; 138 ; 4 ;
        CRP ; mg/L ; Lithium heparin ; 40 ; 12 ; crp
        Potassium ; mmol/L ; Gold top ; 4.1 ; 0.5 ; potassium
        Potassium ; mmol/L ; Pleural fluid in heparin ; 4.1 ; 0.5 ;
        pCO2 ; mmHg ; BLDA ; 41 ; 7 ; paco2
        pCO2 ; mmHg ; BLDV ; 46 ; 7 ;
        Insulin ; units/hr ; ; 6 ; 1.8 ;
        Albumin, ascites ; g/dL ; ; 1.6 ; 0.4 ;
        pH ; units ; Arterial blood ; 7.38 ; 0.07 ; ph
        pH ; units ; Venous blood ; 7.34 ; 0.07 ;
        Lactate ; mmol/L ; Venous blood ; 2 ; 0.6 ; lactate
        Oxygen saturation ; % ; Blood ; 90 ; 3 ;
        Temperature ; ; Blood ; 37 ; 0.5 ;
        Creatinine [Mass/volume] in Serum or Plasma ; mg/dL ; ; 1.1 ; 0.3 ; creatinine
        Leukocytes [#/volume] in Blood by Automated count ; 10*3/uL ; ; 11 ; 3 ; wbc
        Lymphocytes/100 leukocytes in Blood ; % ; ; 12 ; 4 ; lymphocytes_percent
        Gamma glutamyl transferase (GT) ; U/L ; ; 45 ; 14 ; ggt
        Oxygen [Partial pressure] in Arterial blood ; mmHg ; ; 110 ; 30 ; pao2
        POCT GLUCOSE ; MG/DL ; ; 140 ; 40 ; glucose
        High density lipoprotein ; mg/dL ; ; 48 ; 12 ; hdl
        Ferritin [Mass/volume] in Serum or Plasma by Immunoassay ; ng/mL ; ; 200 ; 60 ; ferritin
        Magnesium [Mass/volume] in Blood by Ion-selective membrane electrode ; mg/dL ; ; 2 ; 0.3 ; magnesium
        Glucose [Mass/volume] in Blood by Test strip --1 hour post dose ; mg/dL ; ; 140 ; 40 ;
        Pulse from SpO2 ; ; ; 88 ; 18 ; heart_rate
        SpO2 rate ; ; ; 92 ; 3 ;
        SpO2 pulse ; ; ; 88 ; 18 ; heart_rate
        Temperature Temporal Artery ; °C ; ; 37.1 ; 0.7 ; temperature
        Pain score ; ; ; 4 ; 1.4 ; pain_score
    """,
    "Dutch and German": """
        Hartfrequentie ; /min ; ; 88 ; 18 ; heart_rate
        ABP systolisch ; mmHg ; ; 120 ; 22 ; systolic_bp
        NIBP gemiddeld ; mmHg ; ; 78 ; 14 ; mean_arterial_pressure
        Niet-invasieve bloeddruk diastolisch ; mmHg ; ; 62 ; 13 ; diastolic_bp
        Temperatuur rectaal ; °C ; ; 37.1 ; 0.7 ; temperature
        Hb (bloed) ; mmol/l ; ; 6.5 ; 1 ; haemoglobin
        O2-Sättigung ; % ; ; 96 ; 2 ; spo2
        Kalium (bloed) ; mmol/l ; ; 4.1 ; 0.5 ; potassium
        Kreatinine (bloed) ; µmol/l ; ; 95 ; 30 ; creatinine
        Natrium (urine) ; mmol/l ; ; 70 ; 20 ; urine_sodium?
        Atemfrequenz ; /min ; ; 19 ; 5 ; respiratory_rate
        Atemfrequenz eingestellt ; /min ; ; 16 ; 3 ;
        Herzfrequenz Alarmgrenze ; /min ; ; 120 ; 10 ;
    """,
}
LINES = {
    chart: [[cell.strip() for cell in line.split(";")] for line in text.strip().splitlines()]
    for chart, text in CHARTS.items()
}


def fitted(parts, n_stays=60, **options):
    """`parts` are frames of events, but for their stays and times."""
    events = pd.concat([part.assign(stay=np.arange(len(part)) % n_stays) for part in parts])
    columns = {name: name for name in ("item", "value", "unit", "specimen", "code") if name in events}
    table = attach_events(pd.DataFrame({"stay": range(n_stays)}), events, on="stay", time=None, **columns)
    with warnings.catch_warnings(action="ignore"):
        return LabelMatcher(**options).fit(table.drop(columns="stay"))


def concept(matcher, item):
    name = matcher.mapping_["table"][item_key(item.to_text())]["field"]
    return name and matcher.fields_[name]["concept"]


def readings(median, spread, n=120, **stated):
    values = np.random.default_rng(0).normal(float(median), float(spread), n)
    return pd.DataFrame({"value": values.round(0 if float(spread) > 1.9 else 2), **stated})


@pytest.mark.parametrize("chart", CHARTS)
def test_items_feed_their_fields_and_nothing_else_does(chart):
    parts = [readings(*line[3:5], item=line[0], unit=line[1], specimen=line[2]) for line in LINES[chart]]
    matcher = fitted(parts)
    wrong = {}
    for *stated, _, _, expected in LINES[chart]:
        found = concept(matcher, Item(*stated))
        if found != (expected.rstrip("?") or None) and (found or not expected.endswith("?")):
            wrong[tuple(stated)] = found
    assert not wrong


def test_a_rare_saturation_beside_an_oximeter_is_a_blood_gas():
    gas = readings(94, 2, item="O2 sat")
    assert concept(fitted([gas]), Item("O2 sat")) == "spo2"
    assert concept(fitted([gas, readings(96, 2, 1200, item="SpO2")]), Item("O2 sat")) is None
    hourly = readings(96, 2, 240, item="O2 sat")
    assert concept(fitted([hourly, readings(96, 2, 2400, item="SpO2")], n_stays=10), Item("O2 sat")) == "spo2"


def test_a_rare_spelling_is_read_as_the_common_one():
    rare = pd.DataFrame({"item": "CL", "value": [60.0]})
    assert concept(fitted([rare, readings(5, 1, item="Zorb")]), Item("CL")) is None
    assert concept(fitted([rare, readings(104, 4, item="Cl")]), Item("CL")) == "chloride"


def test_results_that_leave_their_unit_out_have_that_of_the_others():
    parts = [readings(2, 0.3, item="Magnesium", unit=unit) for unit in ("mEq/L", "")]
    assert fitted(parts).mapping_["table"]["events: Magnesium"]["unit"] == "mEq/L"


def test_a_charted_copy_has_the_laboratorys_unit_if_it_looks_alike():
    for median, unit in ((2, "mEq/L"), (1, None)):
        parts = [readings(2, 0.3, item="Magnesium", unit="mEq/L"), readings(median, 0.2, item="Serum Mg")]
        assert fitted(parts).mapping_["table"]["events: Serum Mg"].get("unit") == unit


def test_a_code_names_an_item_and_its_values_are_still_checked():
    matcher = fitted([readings(138, 4, code="2951-2"), readings(900, 50, code="2823-3")])
    assert concept(matcher, Item(code="2951-2")) == "sodium"
    assert concept(matcher, Item(code="2823-3")) is None


def test_a_counts_code_with_percentages_is_the_percentage():
    matcher = fitted([readings(3, 0.8, code="711-2", unit="%")])
    assert concept(matcher, Item(unit="%", code="711-2")) == "eosinophils_percent"


def test_a_description_stands_for_an_items_label():
    descriptions = {"7001": "Cuff BP mean", "7002": "Heart rate: upper alarm"}
    matcher = fitted([readings(78, 14, item=7001), readings(99, 14, item=7002)], descriptions=descriptions)
    assert [concept(matcher, Item(label)) for label in descriptions] == ["mean_arterial_pressure", None]


def test_many_items_show_progress(monkeypatch, capsys):
    monkeypatch.setattr(_planning, "_PROGRESS_DELAY", 0)
    monkeypatch.setattr(_planning, "_ITEMS_A_TABLE", 1)
    parts = [readings(5, 1, item="Zorb"), readings(5, 1, item="Quux")]
    fitted(parts, progress=False)
    assert not capsys.readouterr().err
    fitted(parts)
    assert "0/2" in capsys.readouterr().err


def test_an_unknown_item_is_kept_if_enough_rows_have_it():
    matcher = fitted([readings(5, 1, item="Zorb index"), readings(5, 1, 2, item="Quux level")])
    assert list(matcher.fields_) == ["Zorb index"]
    assert "too few rows" in matcher.report().set_index("column").loc["events: Quux level", "reason"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Metoprolol Tartrate 25 MG Oral Tablet", {"beta_blocker", "bp_medication"}),
        ("atorvastatin 40mg", {"statin", "lipid_medication"}),
        ("Oxycodone-Acetaminophen", {"opioid", "paracetamol"}),
        ("Albuterol 0.083% neb", {"bronchodilator"}),
        ("Tobramycin inhaled", set()),
        ("0.4 ML enoxaparin sodium 100 MG/ML Prefilled Syringe", {"heparin", "anticoagulant"}),
        ("Insulin syringe 1 mL", set()),
        ("epinephrine 1 MG/ML Injection", {"vasopressor"}),
        ("epinephrine 1 MG/ML Auto-Injector", set()),
        ("Nystatin", set()),
        ("Timolol 0.5% eye drops", set()),
        ("Heparin flush", set()),
        ("Penicillin allergy", set()),
        ("Insulin dependent diabetes", set()),
    ],
)
def test_prescriptions_by_name(label, expected):
    assert set(stated_concepts(Item(label, kind="fact"))) == expected


def test_a_diagnosis_is_read_without_its_subtype():
    expected = {
        "Acute on chronic diastolic heart failure": "heart_failure",
        "Type 2 diabetes mellitus without complication": "diabetes",
        "Chronic kidney disease stage 3B": "chronic_kidney_disease",
        "Primary pulmonary hypertension": "pulmonary_hypertension",
        "Ocular hypertension": "ocular_hypertension",
        "Hypertension due to pregnancy": None,
        "Pneumonia due to virus, ruled out": None,
    }
    matcher = fitted([pd.DataFrame({"item": [label] * 9}) for label in expected])
    assert {label: concept(matcher, Item(label, kind="fact")) for label in expected} == expected


def test_a_scale_in_words_gives_its_scores():
    eyes = ["4 Spontaneously", "To speech", "2 - to pain", "No response", "1 Closed by swelling"]
    stays = pd.DataFrame(
        {"stay": range(20), "GCS motor": ["Obeys commands", "Localises", "Obeys", "Extension"] * 5}
    )
    events = pd.DataFrame({"stay": range(20), "item": "Eye opening", "value": eyes * 4})
    table = attach_events(stays, events, on="stay", time=None, item="item", value="value")
    scores = make_harmonizer().fit_transform(table.drop(columns="stay"))
    assert scores["gcs_eye"].fillna(0).tolist()[:5] == [4, 3, 2, 1, 0]
    assert scores["gcs_motor"].tolist()[:2] == [6, 5]


def test_a_long_attachment_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(_attach, "_PROGRESS_DELAY", 0)
    fitted([readings(5, 1, item="Zorb")])
    assert "Attaching events" in capsys.readouterr().err
