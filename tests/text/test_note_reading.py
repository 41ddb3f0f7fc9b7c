"""Sentences and what they say. A field that a case does not list must come out missing."""

import pandas as pd
import pytest

from skmedtx import NoteParser

UNITS = {
    "age": "year",
    "weight": "kg",
    "height": "cm",
    "bmi": "kg/m2",
    "systolic_bp": "mmHg",
    "diastolic_bp": "mmHg",
    "heart_rate": "1/min",
    "respiratory_rate": "1/min",
    "temperature": "degC",
    "spo2": "%",
    "sodium": "mmol/L",
    "potassium": "mmol/L",
    "calcium": "mg/dL",
    "creatinine": "mg/dL",
    "bun": "mg/dL",
    "glucose": "mg/dL",
    "albumin": "g/dL",
    "total_bilirubin": "mg/dL",
    "ast": "U/L",
    "alt": "U/L",
    "platelets": "10^9/L",
    "wbc": "10^9/L",
    "haemoglobin": "g/dL",
    "total_cholesterol": "mg/dL",
    "base_excess": "mmol/L",
    "gcs": None,
}
FINDINGS = [
    "diabetes",
    "hypertension",
    "stroke",
    "asthma",
    "cough",
    "fever",
    "chest_pain",
    "haemoptysis",
    "prior_dvt",
    "pulmonary_embolism",
    "cancer",
    "current_smoker",
    "family_history_diabetes",
]
SBP, DBP = "systolic_bp", "diastolic_bp"

NUMBERS = [
    # History yields to the presenting value, and only to that
    ("Five years ago her weight was 90 kg. She weighs 61 kg.", {"weight": 61}),
    ("Five years ago her weight was 90 kg.", {"weight": 90}),
    ("At the age of 20 he weighed 60 kg. On admission he weighed 81 kg.", {"weight": 81}),
    ("At the age of 20 he weighed 60 kg. He then weighed 81 kg.", {"weight": 60}),
    ("Fever to 40 C at home. On examination temperature was 37.9 C.", {"temperature": 37.9}),
    ("Fever to 40 C at home. Two days later temperature was 37.9 C.", {"temperature": 40}),
    # Builds and lists
    ("He measured 170 cm and weighed 150 pounds.", {"height": 170, "weight": 68.04}),
    ("The patient (182 cm, 90 kg) was seen.", {"height": 182, "weight": 90}),
    ("The mass weighed 2 kg and it measured 30 cm.", {}),
    ("Hieght 170 cm, weght 70 kg", {"height": 170, "weight": 70}),
    (
        "With 1.1 mg/dL serum creatinine, 190 mg/dL total cholesterol.",
        {"creatinine": 1.1, "total_cholesterol": 190},
    ),
    ("Creatinine (6.2 (normal 0.6-1.2) mg/dL) was high.", {"creatinine": 6.2}),
    ("AST:ALT 45:62 U/L", {"ast": 45, "alt": 62}),
    ("AST:ALT 10:30", {}),
    # Names
    ("Haemoglobin 11.2 g/dL, leucocytes 7.1 x10^9/L.", {"haemoglobin": 11.2, "wbc": 7.1}),
    (
        "Creatinin 1.4 mg/dL, potasium 4.4, bilirubine 2 mg/dl",
        {"creatinine": 1.4, "potassium": 4.4, "total_bilirubin": 2},
    ),
    ("SODIUM 131 MMOL/L", {"sodium": 131}),
    ("Creatine kinase 9 U/L; creatinine clearance 30 mL/min; direct bilirubin 1.1 mg/dL", {}),
    ("Alanine aminotransferase (ALT) was raised at 88 U/L.", {"alt": 88}),
    ("Hyponatraemia (121 mmol/L) was found.", {"sodium": 121}),
    ("Total serum cholesterol level was 201 mg/dl.", {"total_cholesterol": 201}),
    ("High blood pressure of 182/104 was noted.", {SBP: 182, DBP: 104}),
    ("Vitamin K 5 mg was given. CA 19-9 was 12.", {}),
    ("Urea 10 mmol/L", {"bun": 28.0}),
    ("Urea 40 mg/dL", {}),
    # Before the name, or with none
    ("A 70-kg man.", {"weight": 70}),
    ("She is 162 cm (5 ft 4 in) tall and weighs 130 lb.", {"height": 162, "weight": 58.97}),
    ("A fit cyclist (181 cm, 74 kg).", {"height": 181, "weight": 74}),
    ("Tachycardic at 114, febrile to 39.1.", {"heart_rate": 114, "temperature": 39.1}),
    (
        "Sinus rhythm at 72 bpm, 18 breaths per minute, 97% on room air.",
        {"heart_rate": 72, "respiratory_rate": 18, "spo2": 97},
    ),
    ("Tests gave 140 mmol/L sodium, 4.0 mmol/L potassium.", {"sodium": 140, "potassium": 4}),
    ("There were 9,100 leukocytes/mm3.", {"wbc": 9.1}),
    ("A 30 cm scar. She lifts 20 kg boxes.", {}),
    # Pairs, lists and panels
    (
        "BP 135/85 HR 66 RR 14 T 98.6 SpO2 99%",
        {SBP: 135, DBP: 85, "heart_rate": 66, "respiratory_rate": 14, "temperature": 37, "spo2": 99},
    ),
    ("Blood pressure is 140 over 90.", {SBP: 140, DBP: 90}),
    ("BP: 120 mmHg/70 mmHg", {SBP: 120, DBP: 70}),
    ("Blood pressure 16/10 kPa", {SBP: 120, DBP: 75}),
    ("Pulmonary artery pressure was 60/25 mmHg.", {}),
    ("AST and ALT were 31 and 47 U/L, respectively.", {"ast": 31, "alt": 47}),
    (
        "Zorbase, sodium, and potassium were 12, 139, and 4.1 mmol/L respectively.",
        {"sodium": 139, "potassium": 4.1},
    ),
    ("Systolic and diastolic blood pressures were 150 and 95 mmHg.", {SBP: 150, DBP: 95}),
    ("AST and ALT at the clinic were 33 U/L and 48 U/L.", {"ast": 33, "alt": 48}),
    ("Height and weight were 1.7 m and 60 kg.", {"height": 170, "weight": 60}),
    ("AST/ALT 52/61, BUN/Cr 22/1.3", {"ast": 52, "alt": 61, "bun": 22, "creatinine": 1.3}),
    ("Na 141 K 3.9 Cl 101 Ca 9.2 Mg 2.0", {"sodium": 141, "potassium": 3.9, "calcium": 9.2}),
    (
        "Labs:\n- Na+: 133 mEq/L\n- K+: 5.1 mEq/L\n- Ca2+: 8.8 mg/dL",
        {"sodium": 133, "potassium": 5.1, "calcium": 8.8},
    ),
    ("Na K Cl\n137 4.4 99", {"sodium": 137, "potassium": 4.4}),
    (
        "| Sodium | 136 | mmol/L | 135-145 |\n| Creatinine | 88.4 | umol/L | 60-110 |",
        {"sodium": 136, "creatinine": 1},
    ),
    (
        "Weight (lb): 110\nHeight, cm: 150\nPlatelets (x10^9/L) 210",
        {"weight": 49.9, "height": 150, "platelets": 210},
    ),
    ("Weight:\n81 kg", {"weight": 81}),
    ("Sodium was normal, zorbate 130 mmol/L.", {}),
    ("Saturation on 2 L was 93%.", {"spo2": 93}),
    ("Creatinine on day 3 was 2.2 mg/dL.", {"creatinine": 2.2}),
    ("Temperature at 14:30 on 03/04/2021 was 38.2 C.", {"temperature": 38.2}),
    # Ways to write a number
    ("Pulse of eighty-eight, weight one hundred and two kilograms.", {"heart_rate": 88, "weight": 102}),
    (
        "Platelets 1,050,000/uL, potassium 3,8 mmol/l, temp 37·5°C",
        {"platelets": 1050, "potassium": 3.8, "temperature": 37.5},
    ),
    ("Platelets were 95 000/µL and WBC 12.400/mm3.", {"platelets": 95, "wbc": 12.4}),
    ("WBC 6.2 x109/L, platelets 180 × 10⁹/L", {"wbc": 6.2, "platelets": 180}),
    ("WBC 2.1 × 10^4/µL, platelets 22×104/μL", {"wbc": 21, "platelets": 220}),
    ("Platelets 1 200 000/uL, BP 190/130 mm/Hg", {"platelets": 1200, SBP: 190, DBP: 130}),
    ("WBC 9,800, plt 310K", {"wbc": 9.8, "platelets": 310}),
    ("Platelets 2.5 lakh/cumm", {"platelets": 250}),
    ("Height 6 ft 1 in.", {"height": 185.42}),
    ("Ht 5'4\", wt 9 stone 2 lb", {"height": 162.56, "weight": 58.06}),
    ("Weight 8 lb 8 oz", {"weight": 3.856}),
    (
        "Creatinine .9 mg/dL, base excess -4.5 mmol/L, Na-139, GCS 14/15",
        {"creatinine": 0.9, "base_excess": -4.5, "sodium": 139, "gcs": 14},
    ),
    ("Sodium\u00a0１３８\u00a0mmol/L; tempera\u00adture 38℃", {"sodium": 138, "temperature": 38}),
    # Ages
    ("A forty-two-year-old teacher.", {"age": 42}),
    ("A 6-week-old infant.", {"age": 0.115}),
    ("A boy aged 3 years and 6 months.", {"age": 3.5}),
    ("A 2-year and 3-month-old girl.", {"age": 2.25}),
    ("67 y/o with a 10-year history of gout.", {"age": 67}),
    ("58M with gout.", {"age": 58}),
    ("Mr. Abel, 54, came in.", {"age": 54}),
    ("It tends to start at 4 to 8 years of age.", {}),
    ("Age: 71", {"age": 71}),
    ("Diagnosed at the age of 12, she is now 30 years old.", {"age": 30}),
    ("Her 80-year-old mother lives nearby. Gestational age 30 weeks.", {}),
    ("A 31-year-old mother of two.", {"age": 31}),
    # Units
    (
        "Glucose 5.5 mmol/L, creatinine 177 µmol/L, albumin 31 g/L",
        {"glucose": 99.1, "creatinine": 2, "albumin": 3.1},
    ),
    (
        "Creatinine 265, glucose 6.1, temperature 101.3",
        {"creatinine": 3, "glucose": 109.9, "temperature": 38.5},
    ),
    ("Potassium 4.4 mg/dL", {}),
    ("Albumin 35 mg/L", {}),
    ("Sodium 137 mg/dL, ALT 120 IU/mL, albumin 31 g/dL", {"sodium": 137, "alt": 120, "albumin": 3.1}),
    (
        "Creatinine 140 µmol, glucose 101/mg/dL, temp 370C",
        {"creatinine": 1.584, "glucose": 101, "temperature": 37},
    ),
    ("Total calcium 1.25 mmol/L", {"calcium": 5.01}),
    ("Calcium was 9.2 mg.", {"calcium": 9.2}),
    ("Albumin 30 mg/dL. Free haemoglobin 12 mg/dL. Creatine 5 g daily.", {}),
    ("Potassium 17 mg/dL", {"potassium": 4.35}),
    ("Platelets 160,000 mm3", {"platelets": 160}),
    ("Weight/height = 61 kg/168 cm", {"weight": 61, "height": 168}),
    ("Weight 150.", {}),
    ("Sodium 13 mmol/L, pulse 1200.", {}),
    # Not the patient's value
    ("Sodium (135-145 mmol/L) was 128 mmol/L.", {"sodium": 128}),
    ("Potassium 5.9 mmol/L (normal 3.5 to 5.0).", {"potassium": 5.9}),
    ("Normal sodium is 135 to 145 mmol/L.", {}),
    ("The upper limit for ALT is 40 U/L.", {}),
    ("Given potassium 10 mEq, albumin 25 g and calcium 500 mg daily.", {}),
    ("Target blood pressure 130/80. Keep glucose below 180 mg/dL.", {}),
    ("Call if temperature is 38.5 C.", {}),
    ("She lost 7 kg. Weight gain of 3 kg. A 5-kg weight loss.", {}),
    ("Having lost 9 kg, he weighs 71 kg.", {"weight": 71}),
    ("Haemoglobin fell by 3 g/dL to 8 g/dL.", {"haemoglobin": 8}),
    ("A rise in creatinine of 0.5 mg/dL.", {}),
    ("Weight is down 5 kg.", {}),
    ("Fever for 40 days. Weight 3 months ago is not known.", {}),
    ("Urine sodium 120 mmol/L, serum sodium 126 mmol/L.", {"sodium": 126}),
    ("CSF showed protein 90 mg/dL and glucose 35 mg/dL.", {}),
    ("Urine\nGlucose 100 mg/dL\nSerum\nGlucose 240 mg/dL", {"glucose": 240}),
    ("His brother's cholesterol was 320 mg/dL. Fetal heart rate 140 bpm.", {}),
    ("His mother reports a temperature of 39 C.", {"temperature": 39}),
    ("Birth weight was 3.1 kg. He was born at term, weighing 3100 g. He now weighs 9 kg.", {"weight": 9}),
    ("The resected mass weighed 2.2 kg.", {}),
    ("Baseline creatinine 1.0 mg/dL. Today creatinine is 3.1 mg/dL.", {"creatinine": 3.1}),
]

BOOLEANS = [
    ("Known diabetic with HTN.", {"diabetes": 1, "hypertension": 1}),
    ("History of diabetis and hypertention.", {"diabetes": 1, "hypertension": 1}),
    ("Pulmonary hypertension, diabetes insipidus and heat stroke.", {}),
    ("Breast cancer in 2010.", {"cancer": 1}),
    ("No lung cancer.", {}),
    ("CT confirmed a PE.", {"pulmonary_embolism": 1}),
    ("A pericardial effusion (PE) was drained. The PE recurred.", {}),
    ("Left CVA is tender.", {}),
    ("PE: alert.", {}),
    # Denials and their scope
    ("Denies fever, cough or chest pain.", {"fever": 0, "cough": 0, "chest_pain": 0}),
    ("No history of stroke, gout, asthma or diabetes.", {"stroke": 0, "asthma": 0, "diabetes": 0}),
    ("The review is negative for asthma.", {"asthma": 0}),
    ("OVERNIGHT: No more chest pain since noon.", {"chest_pain": 0}),
    ("No fever but a cough.", {"fever": 0, "cough": 1}),
    ("He does not have asthma and has diabetes.", {"asthma": 0, "diabetes": 1}),
    ("She doesn't report any haemoptysis.", {"haemoptysis": 0}),
    ("He has not worked since his stroke.", {"stroke": 1}),
    ("She takes no tablets for hypertension.", {"hypertension": 1}),
    ("Antibiotics did not help and fever persisted.", {"fever": 1}),
    ("No change in the cough. Not only asthma.", {"cough": 1, "asthma": 1}),
    ("Non-insulin-dependent diabetes.", {"diabetes": 1}),
    ("Afebrile, non-diabetic, hypertensive.", {"fever": 0, "diabetes": 0, "hypertension": 1}),
    ("DVT and pulmonary embolism were ruled out.", {"prior_dvt": 0, "pulmonary_embolism": 0}),
    ("He has asthma and a stroke was excluded.", {"asthma": 1, "stroke": 0}),
    ("The cough has resolved. The DVT has resolved.", {"cough": 0, "prior_dvt": 1}),
    ("No cough at first. Later he developed a cough.", {"cough": 1}),
    ("Denies fever and is a smoker.", {"fever": 0, "current_smoker": 1}),
    ("He did not develop a fever. She did not present with cough.", {"fever": 0, "cough": 0}),
    ("No complications of diabetes.", {"diabetes": 1}),
    # Lines and forms
    ("HTN+ DM-", {"hypertension": 1, "diabetes": 0}),
    ("Pertinent negatives: fever, cough.", {"fever": 0, "cough": 0}),
    ("Asthma: [ ] yes [x] no", {"asthma": 0}),
    ("Asthma: No\nStroke: Yes\nDiabetes: unknown", {"asthma": 0, "stroke": 1}),
    ("Asthma: no Stroke: yes Diabetes - N", {"asthma": 0, "stroke": 1, "diabetes": 0}),
    ("Diabetes? No. Asthma? Yes.", {"diabetes": 0, "asthma": 1}),
    ("Diabetes: no complications.", {"diabetes": 1}),
    ("[x] Asthma [ ] Diabetes", {"asthma": 1, "diabetes": 0}),
    ("Problems\n-no asthma\n-diabetes since 2001", {"asthma": 0, "diabetes": 1}),
    ("No fever\r\n\t\r\nasthma on inhalers", {"fever": 0, "asthma": 1}),
    ("Denies:\n- fever\n- cough\nShe has asthma.", {"fever": 0, "cough": 0, "asthma": 1}),
    (
        "He walked in unaided this morning and tells me that he has had no recent\nchest pain.",
        {"chest_pain": 0},
    ),
    # Doubt and what has not happened
    ("Possible stroke. Rule out DVT. Asthma cannot be excluded. ?PE", {}),
    ("Return if fever or cough develops.", {}),
    ("Heparin for DVT prophylaxis, to lower the risk of stroke.", {}),
    ("Suspected asthma, known diabetes.", {"diabetes": 1}),
    # Other people
    ("Her father had a stroke. Diabetes in his mother.", {"family_history_diabetes": 1}),
    ("Family history of asthma and diabetes.", {"family_history_diabetes": 1}),
    ("No family history of diabetes.", {"family_history_diabetes": 0}),
    ("No personal or family history of diabetes.", {"diabetes": 0, "family_history_diabetes": 0}),
    ("She cares for her mother, who has asthma.", {}),
    ("Asthma, gout and stroke run in the family.", {}),
    ("He has two sons and a history of asthma.", {"asthma": 1}),
    ("He knows someone who smokes.", {}),
    ("His wife has diabetes.", {}),
    ("His mother has asthma and he has diabetes.", {"diabetes": 1}),
    ("His mother is 70. She has asthma.", {}),
    ("Brought by her mother with fever. Mother reports a cough.", {"fever": 1, "cough": 1}),
    (
        "FAMILY HISTORY\nDiabetes\nStroke\n\nSOCIAL HISTORY\nSmokes daily.",
        {"family_history_diabetes": 1, "current_smoker": 1},
    ),
    ("Family history: stroke. The patient has asthma.", {"asthma": 1}),
    ("FH: asthma PMH: diabetes", {"diabetes": 1}),
    # Former and current
    ("Stopped smoking, but restarted last year.", {"current_smoker": 1}),
    ("Ex-smoker.", {"current_smoker": 0}),
    ("She smoked for 20 years but quit in 2015.", {"current_smoker": 0}),
    ("He has a 30 pack-year smoking history. He quit 5 years ago.", {"current_smoker": 0}),
    ("He smokes and wants to quit.", {"current_smoker": 1}),
    ("He has not quit smoking.", {"current_smoker": 1}),
    ("Non-smoker with asthma.", {"current_smoker": 0, "asthma": 1}),
    ("She does not drink or smoke.", {"current_smoker": 0}),
    ("Tobacco: never", {"current_smoker": 0}),
    ("Smoking status: former", {"current_smoker": 0}),
    ("He smokes marijuana.", {}),
]

CATEGORIES = [
    ("Very high cholesterol.", {"cholesterol_level": "well above normal"}),
    ("A 50-year-old gentleman whose wife is a nurse.", {"sex": "male"}),
    ("Sex: F", {"sex": "female"}),
    ("72 yo M, seen today.", {"sex": "male"}),
    ("She says that her knee hurts.", {"sex": "female"}),
    ("Cholesterol is well above normal.", {"cholesterol_level": "well above normal"}),
    ("Cholesterol: above normal", {"cholesterol_level": "above normal"}),
    ("Normal cholesterol.", {"cholesterol_level": "normal"}),
    ("Markedly elevated cholesterol.", {"cholesterol_level": "well above normal"}),
    ("Cholesterol is not normal.", {}),
    ("Does not smoke.", {}),
    ("Never smoked.", {"smoking_status": "never"}),
    ("A former smoker.", {"smoking_status": "former"}),
    ("Smokes 10 a day. NYHA class III.", {"smoking_status": "current", "nyha_class": "iii"}),
    ("Biopsy showed adenocarcinoma. Pain is severe.", {"histology": "adenocarcinoma", "pain": "severe"}),
    ("No adenocarcinoma. Severe gout.", {}),
]
CATEGORY_SCHEMA = {
    **{name: {} for name in ("sex", "cholesterol_level", "smoking_status", "nyha_class")},
    "histology": {"values": ["adenocarcinoma", "squamous"], "concept": None},
    "pain": {"values": ["mild", "moderate", "severe"], "ordered": True, "concept": None},
}


def read(schema, text):
    row = NoteParser(schema).fit_transform([text]).iloc[0]
    return {name: value for name, value in row.items() if pd.notna(value)}


@pytest.mark.parametrize(("text", "expected"), NUMBERS)
def test_numbers(text, expected):
    schema = {name: {"unit": unit} if unit else {} for name, unit in UNITS.items()}
    assert read(schema, text) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(("text", "expected"), BOOLEANS)
def test_booleans(text, expected):
    assert read(FINDINGS, text) == expected


@pytest.mark.parametrize(("text", "expected"), CATEGORIES)
def test_categories(text, expected):
    assert read(CATEGORY_SCHEMA, text) == expected


@pytest.mark.parametrize(
    ("text", "field", "expected"),
    [
        ("MRI showed an infarct in the left thalamus.", "stroke", 1),
        ("A splenic infarct, and a normal brain.", "stroke", None),
        ("Thrombosis of the left popliteal vein.", "dvt", 1),
        ("Thrombosis of the femoral artery.", "dvt", None),
        ("No thrombus in the popliteal vein.", "dvt", None),
        ("Emboli in both pulmonary arteries.", "prior_pe", 1),
        ("Septic emboli in both lungs.", "prior_pe", None),
        ("She jogs three times a week.", "physically_active", 1),
        ("She does not exercise.", "physically_active", 0),
        ("He was advised to exercise regularly.", "physically_active", None),
        ("She does not drink or smoke.", "alcohol_use", 0),
        ("He does not smoke or consume alcohol.", "alcohol_use", 0),
        ("She has never been on warfarin.", "warfarin", 0),
        ("The dye stains the nuclei.", "statin", None),
        ("I counselled her on weight loss.", "weight_loss", None),
        ("We discussed her diabetes.", "diabetes", 1),
        ("Chemotherapy was offered.", "chemotherapy", None),
        ("She is scheduled for CABG.", "cabg", None),
        ("Patients with cirrhosis often develop ascites.", "ascites", None),
        ("He thought he was having a heart attack.", "myocardial_infarction", None),
        ("Tests for HIV, HBV and HCV were all negative.", "hiv", 0),
        ("The suspected pneumonia was confirmed.", "pneumonia", 1),
        ("He denies smoking or living with anyone who smokes.", "current_smoker", 0),
        ("Tender at the left CVA.", "cerebrovascular_disease", None),
        ("We may need to start her on antibiotics.", "antibiotic", None),
        ("A boy born at term to a 30-year-old woman.", "age", None),
        ("Globulin:albumin 3.1:4.2 g/dL", "albumin", 4.2),
        ("He was not on anticoagulants.", "anticoagulant", 0),
        ("Diabetes, not on insulin, and hypertension.", "hypertension", 1),
        ("A base excess of - 4.5 mmol/L", "base_excess", -4.5),
        ("Na 138, Ca 1.12 mmol/L", "calcium", None),
        ("He quit after 30 pack-years.", "pack_years", 30),
        ("Smokes 20 cigarettes a day.", "cigarettes_per_day", 20),
        ("Pain is 7/10.", "pain_score", 7),
        ("PR 210 ms", "pr_interval", 210),
        ("PR 80", "pr_interval", None),
        ("Sodium 138.", "sodium_min", None),
        ("Sodium 138. The lowest sodium was 121.", "sodium_min", 121),
        ("BP 150/90.", "sbp2", None),
        ("BP 150/90. Repeat BP 140/85.", "sbp2", 140),
        ("Creatinine 1.1 mg/dL, peaked at 3.2 mg/dL.", "creatinine_max", 3.2),
        ("Creatinine 2 mg/dL, then 1.4 mg/dL at discharge.", "creatinine_discharge", 1.4),
    ],
)
def test_one_field(text, field, expected):
    assert read([field], text).get(field) == expected


def test_a_recalled_fever_counts_as_the_highest():
    note = "Fever to 40 C at home. On examination temperature was 37.9 C."
    assert NoteParser(["temperature"], keep="max").fit_transform([note]).iloc[0, 0] == 40


def test_fields_that_the_vocabulary_lacks():
    schema = {
        "zorbate": {"unit": "mg/L", "synonyms": ["ZB"]},
        "wobble_index": {"type": "number"},
        "has_blue_toes": {"type": "boolean"},
        "family_history_of_gout": {"type": "boolean"},
    }
    text = "ZB was 2 mg/dL and the wobble index -3. No blue toes. An uncle has gout."
    expected = {"zorbate": 20, "wobble_index": -3, "has_blue_toes": 0, "family_history_of_gout": 1}
    assert read(schema, text) == pytest.approx(expected)
