"""What a data dictionary's wording says of a column with a meaningless label."""

import numpy as np
import pandas as pd
import pytest

from skmedtx import LabelMatcher

N = 80
FLAG = None

pytestmark = pytest.mark.filterwarnings("ignore::skmedtx.exceptions.SkmedtxWarning")


def entry(description, median, others=(), label="zq"):
    values = np.arange(N) % 3 == 0
    if median is not FLAG:
        values = (median * np.random.default_rng(0).lognormal(0, 0.1, N)).round(1)
    texts = dict(zip((label, "zr"), (description, *others), strict=False))
    table = pd.DataFrame(dict.fromkeys(texts, values * 1.0))
    return next(iter(LabelMatcher(descriptions=texts).fit(table).mapping_.values()))[label]


@pytest.mark.parametrize(
    ("description", "median", "field"),
    [
        ("Q12. What is your age?", 50, "age"),
        ("3a) Patient's weight", 75, "weight"),
        ("Age of the participant at the baseline interview", 50, "age"),
        ("How old are you?", 50, "age"),
        ("Waist circumference, to the nearest 0.5 cm", 90, "waist"),
        ("Height without shoes (cm)", 170, "height"),
        ("Systolic blood pressure, mean of 3 readings", 130, "systolic_bp"),
        ("Direct HDL-cholesterol (mg/dL)", 50, "hdl"),
        ("Weight in 1995", 75, "weight"),
        ("Serum creatinine by the central laboratory, umol/L", 80, "creatinine"),
        ("Haemoglobin: finger prick, HemoCue", 13, "haemoglobin"),
        ("Has a doctor ever told you that you have diabetes?", FLAG, "diabetes"),
        ("Have you ever been diagnosed with high blood pressure?", FLAG, "hypertension"),
        ("Does the patient have a history of atrial fibrillation?", FLAG, "atrial_fibrillation"),
        ("Hypertension (treated or over 140/90 twice)", FLAG, "hypertension"),
        ("Parkinson's disease (by a neurologist)", FLAG, "parkinsons_disease"),
        ("Do you currently smoke cigarettes?", FLAG, "current_smoker"),
        ("Most recent serum sodium before the operation", 140, "sodium"),
        ("Weight: measured in a gown", 75, "weight"),
        ("Glucose at 1 hour", 130, "glucose_1h"),
        ("Uncorrected QT interval", 400, "qt_interval"),
        ("Waist circumference - adults 18+", 90, "waist"),
        ("Weight: in a gown, to 100 g, not on the same day", 75, "weight"),
        ("Systolic BP (Dinamap)", 130, "systolic_bp"),
        ("Haemoglobin at the annual review", 13, "haemoglobin"),
        ("Diabetes (ADA criteria)", FLAG, "diabetes"),
        ("Ferritin before chemotherapy", 120, "ferritin"),
        ("Lowest heart rate in the first 24 h", 60, "heart_rate_min"),
        ("Glucose (mg/dL), hexokinase method", 100, "glucose"),
        ("Heart rate measured by the interviewer", 70, "heart_rate"),
        ("Nurse-measured height", 170, "height"),
        ("Albumin (g/L). Leave blank if not done", 40, "albumin"),
        ("Pulse after a 5 minute rest", 70, "heart_rate"),
        ("Central laboratory: chloride", 102, "chloride"),
        ("Reading 1: systolic", 130, "systolic_bp"),
        ("Cigarettes on a typical day", 15, "cigarettes_per_day"),
        ("How long have you had diabetes? (years)", 9, "diabetes_duration"),
        ("For how many years did you smoke?", 20, "smoking_years"),
        ("Days from enrolment to death or censoring", 400, "follow_up_time"),
        ("In the past 4 weeks, have you had a headache?", FLAG, "headache"),
        ("Nausea since your last visit", FLAG, "nausea"),
        ("Any cancer, such as of the lung, bowel or skin", FLAG, "cancer"),
        ("Taking warfarin for a blood clot", FLAG, "warfarin"),
        ("Ascites on abdominal ultrasound", FLAG, "ascites"),
        ("Ultrasound shows gallstones", FLAG, "gallstones"),
        ("Stroke in a first-degree relative", FLAG, "family_history_stroke"),
        ("Mother or father with diabetes", FLAG, "family_history_diabetes"),
        ("Child's age", 7, "age"),
        ("Cough during the past 4 weeks", FLAG, "cough"),
        ("Lowest pulse during the first 24 h", 60, "heart_rate_min"),
        ("Flag indicating whether the patient had sepsis", FLAG, "sepsis"),
        ("Participant reports having been diagnosed with diabetes", FLAG, "diabetes"),
        ("Patient died during the hospital stay", FLAG, "hospital_death"),
        ("Pulse after five minutes of sitting", 70, "heart_rate"),
        ("GAD-7 anxiety total (sum of items 1-7)", 9, "gad7"),
        ("Mini-Mental State Examination, total out of 30", 22, "mmse"),
        ("Weight in kilograms (1 decimal)", 75, "weight"),
        ("How many hours of sleep do you get in a 24-hour period?", 7, "sleep_duration"),
        ("Cumulative smoking exposure in pack-years", 20, "pack_years"),
        ("Age at first presentation", 50, "age"),
        ("Systolic pressure (while seated)", 130, "systolic_bp"),
        ("Urine albumin (from a spot urine sample)", 20, "urine_albumin"),
        ("Asthma (excluding a wheeze that is due to exercise)", FLAG, "asthma"),
        ("History of diabetes, regardless of duration", FLAG, "diabetes"),
        ("Is the patient undergoing dialysis?", FLAG, "dialysis"),
        ("How old were you when you had your first menstrual period?", 13, "menarche_age"),
        ("Did the patient die before hospital discharge?", FLAG, "hospital_death"),
        ("Number of days between hospital admission and discharge", 6, "length_of_stay"),
        ("Last serum creatinine before the procedure", 80, "creatinine"),
        ("Platelet count closest to admission", 240, "platelets"),
        ("Plasma glucose after at least 8 hours of fasting", 95, "fasting_glucose"),
        ("Radial pulse counted for 60 seconds", 70, "heart_rate"),
    ],
)
def test_a_description_names_its_field(description, median, field):
    assert entry(description, median)["field"] == field


@pytest.mark.parametrize(
    ("description", "median"),
    [
        ("Household head's age in years", 50),
        ("Age when first told you had arthritis", 50),
        ("Age of the building", 50),
        ("How old were you when you had your first child?", 25),
        ("Patient is undergoing evaluation for dialysis", FLAG),
        ("Weight ten years ago", 75),
        ("Weight of the lifted load", 75),
        ("Weight (percentile)", 60),
        ("Potassium infusion rate", 4),
        ("Glucose concentration of the dialysate", 100),
        ("Pulse: radial artery (2nd try)", 70),
        ("Room temperature during the interview", 37),
        ("Are you worried about getting cancer?", FLAG),
        ("Attended a diabetes awareness course", FLAG),
        ("Stroke: admitted by ambulance?", FLAG),
        ("Diabetes - sees a dietitian", FLAG),
        ("Stroke in the last 6 months", FLAG),
        ("Seizure during surgery", FLAG),
        ("Anaemia on chemotherapy", FLAG),
        ("Died before surgery", FLAG),
        ("Surgery for cancer", FLAG),
        ("Anxiety for the future", FLAG),
        ("Sodium in the drinking supply", 140),
        ("Weight (that which the doctor set as a target)", 75),
        ("Weight (as it was at the second attempt)", 75),
        ("Testosterone, bioavailable", 150),
        ("Weight, week 26", 75),
        ("Age at retirement", 60),
        ("Glucose at the hour of sleep", 100),
        ("Heart rate at the end of exercise", 90),
        ("Systolic pressure at night", 120),
        ("Haemoglobin, platelets", 13),
    ],
)
def test_a_mention_is_no_name(description, median):
    assert entry(description, median)["field"] == "zq"


@pytest.mark.parametrize(
    ("description", "median"),
    [
        ("Stroke (after leaving the hospital)", FLAG),
        ("Stroke (not yet confirmed)", FLAG),
        ("Stroke (clinically suspected, awaiting a scan)", FLAG),
        ("Aspirin (no longer taking)", FLAG),
        ("Diabetes (only during a pregnancy)", FLAG),
        ("Heart failure (primary cause of death)", FLAG),
        ("Aspirin (prescribed at discharge)", FLAG),
        ("Insulin (resistance)", FLAG),
        ("Cholesterol, esterified", 150),
        ("Death (cardiovascular)", FLAG),
        ("Death by suicide", FLAG),
        ("Albumin (measured in a spot urine sample)", 40),
        ("Systolic pressure (ankle, by Doppler probe)", 130),
        ("Systolic pressure at study completion", 130),
        ("Heart rate (while climbing the stairs)", 90),
        ("HbA1c at week twelve", 6.5),
        ("Creatinine at the previous admission", 80),
        ("Weight (one year before the interview)", 75),
        ("Age (at which smoking started)", 30),
        ("Age, retirement", 60),
        ("Age: first cigarette", 30),
    ],
)
def test_a_remark_that_denies_or_restricts_its_subject_is_never_left_out(description, median):
    assert entry(description, median)["field"] == "zq"


def test_a_child_is_described_as_the_patient_only_if_no_one_else_has_an_age():
    assert entry("Has your child ever had asthma?", FLAG)["field"] == "zq"
    table = pd.DataFrame({"q1": np.arange(N) % 15 + 1, "q2": np.arange(N) % 2, "q3": np.arange(N) % 25 + 20})
    texts = {"q1": "Age of the child", "q2": "Has your child ever had asthma?", "q3": "Respondent's age"}
    matcher = LabelMatcher(descriptions=texts).fit(table)
    assert [each["field"] for each in matcher.mapping_["table"].values()] == ["q1", "q2", "age"]
    del texts["q3"]
    matcher = LabelMatcher(descriptions=texts).fit(table)
    assert [each["field"] for each in matcher.mapping_["table"].values()] == ["age", "asthma", "q3"]


def test_a_unit_may_end_a_description():
    assert entry("Body weight -- to the nearest pound", 110)["unit"] == "lb"


def test_the_studys_year_may_be_cut_short_and_another_year_is_another_occasion():
    assert entry("Cholesterol 87", 210, others=["Interviewed in 1987"])["field"] == "total_cholesterol"
    assert entry("Weight in 1999", 75, others=["Interviewed in 1987"])["field"] == "zq"


def test_a_unit_in_a_remark_is_kept():
    assert entry("Weight (in lb, on calibrated scales)", 110)["unit"] == "lb"


@pytest.mark.parametrize("description", ["Stroke or TIA", "Stroke or heart attack"])
def test_a_question_about_two_conditions_is_neither_whatever_its_label(description):
    assert entry(description, FLAG, label="cva")["field"] == "cva"


def test_a_weak_label_and_a_mention_bear_each_other_out():
    assert entry("Asthma that a specialist looks into", FLAG)["field"] == "zq"
    assert entry("Asthma that a specialist looks into", FLAG, label="asth")["field"] == "asthma"


@pytest.mark.parametrize("remark", ["(4th cuff reading)", "(4th zq reading) mm Hg", "(the zq number 4)"])
def test_a_remark_that_counts_the_readings_is_never_left_out(remark):
    assert entry(f"Systolic: arterial pressure {remark}", 130)["field"] != "systolic_bp"


def test_the_fifth_sound_is_no_repeat():
    assert entry("Diastolic pressure (5th Korotkoff sound)", 80)["field"] == "diastolic_bp"
