"""What is reported, and of when. A field that a case does not label must come out missing."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skmedtx import NoteParser
from skmedtx.text._notes._layout._times import TIME, time_order
from tests.text.ward_notes import SCHEMA, misses, read_labels, ward_notes

PARSER = NoteParser({name: spec for name, spec in SCHEMA.items() if name != "sex"}).fit([])

SPOKEN_OF = [
    # As something to look out for
    ("Assess edema daily.", ""),
    ("Plan: monitor temp, edema and output.", ""),
    ("She was told to report any chest pain or SOB.", ""),
    ("Continues to report chest pain.", "+chest_pain"),
    ("Follow up for chest pain.", "+chest_pain"),
    ("Report: nausea overnight.", "+nausea"),
    ("Monitor his cough.", "+cough"),
    ("Monitor afib.", "+atrial_fibrillation"),
    ("Zofran for nausea if needed. Nitroglycerin as needed chest pain.", ""),
    ("I doubt this is heart failure. MI was felt to be unlikely.", ""),
    # In a terse list that opens with a denial
    ("No stool, emesis x2.", "+vomiting"),
    ("No ectopy, edema 2+.", "+oedema"),
    ("No ectopy, AF 90s.", "+atrial_fibrillation"),
    ("No nausea, vomiting x 24 hours.", "-nausea -vomiting"),
    ("No gag, weak cough.", "+cough"),
    ("Not oriented, COPD on nebs.", "+copd"),
    ("No known CAD, hx of HTN, DM.", "-coronary_disease"),
    ("No history of CAD, history of CHF.", "-coronary_disease -heart_failure"),
    ("No CAD, history of CHF, or stroke.", "-coronary_disease -heart_failure -stroke"),
    # As another person's
    ("Social: wife at bedside, she has diabetes.", ""),
    ("Wife at bedside, he has chest pain.", "+chest_pain"),
    ("Mother states she has a cough.", "+cough"),
    ("She cares for her husband with COPD.", ""),
    ("Father had type I diabetes and hypertension.", ""),
    # As a target, or of a thing
    ("Correct sodium to 130.", ""),
    ("Wean O2 for sats 92%.", ""),
    ("Goal is to keep her sats 92%.", ""),
    ("A total weight of 600 grams was removed.", ""),
    ("Pledgets were saturated with 4 cc of 10% cocaine.", ""),
    ("BP 182/113 HR (supine) 94.", "systolic_bp=182 diastolic_bp=113 heart_rate=94"),
    ("Weight 2 kg above preop.", ""),
    ("Weight 80 kg over the last year.", "weight=80"),
    # As a time, a setting or a count
    ("Glucose check at 1200. Glucose drawn at 1400.", ""),
    ("Glucose peaked at 1200.", "glucose=1200"),
    ("HR 80 on 100% O2.", "heart_rate=80"),
    ("Desat requiring 100%. Sats ok at 50% FiO2.", ""),
    ("Temp pacer at 80. Platelets 1 bag.", ""),
    ("Nadolol to start tomorrow. Heparin held at 0400.", ""),
    ("BP held at 104/60.", "systolic_bp=104 diastolic_bp=60"),
    # Beside a reading, with which it makes no list
    ("RESP: RR 18, 96% on RA.", "respiratory_rate=18 spo2=96"),
    ("RESP:SATS 95, 20.", "spo2=95"),
    ("Resp: sats 95, 40% FT, 600 x 12, 5 PEEP.", "spo2=95"),
    ("Good BP, HR 80, 2 PVCs.", "heart_rate=80"),
    ("Good sats, RR 20, 2L.", "respiratory_rate=20"),
    ("BUN, creatinine 20, 1.1.", "bun=20 creatinine=1.1"),
    ("Afebrile, HR 80, 18.", "-fever heart_rate=80"),
    ("Fever and pulse were 39 and 120.", "+fever temperature=39 heart_rate=120"),
    ("Resp: 18 regular.", "respiratory_rate=18"),
    ("Afebrile. 80 SR.", "-fever"),
    ("RESP: 2 chest tubes.", ""),
    ("Resp: 18 BP: 120/80", "respiratory_rate=18 systolic_bp=120 diastolic_bp=80"),
    # As part of something else
    ("No ETOH withdrawal. No aspirin allergy. No COPD meds.", ""),
    ("Urine lytes: Na 20, K 30, Cr 80.", ""),
    # Or, in spite of a plan beside it, as a fact
    ("Needs suctioning, on heparin gtt.", "+anticoagulant"),
    # As of the past
    ("Age 45 at diagnosis. Now 60 years old.", "age=60"),
    ("Creatinine has risen from 1.4 two years ago to 2.3.", "creatinine=2.3"),
    ("EF 55% in 2015, now 30%.", "ejection_fraction=30"),
    ("She weighed 120 pounds in high school. Weight 100 kg.", "weight=100"),
    # In general, or as a risk
    ("Atrial fibrillation is a common arrhythmia.", ""),
    ("Most patients present with fever and cough.", ""),
    ("He has COPD, as many patients do.", "+copd"),
    ("Risks were explained. These include bleeding, stroke and death.", ""),
    ("RISKS: Bleeding, infection, stroke.", ""),
    ("Informed consent was obtained, including bleeding and stroke.", ""),
    ("Consent was given by a man who has illnesses including COPD.", "+copd"),
    ("Cardiac risk factors include hypertension.", "+hypertension"),
    # As a likeness or a fear
    ("He had a heart attack feeling.", ""),
    ("He had a nauseated feeling.", "+nausea"),
    ("It was like having a stroke.", ""),
    ("She was scared that she was having a stroke.", ""),
    ("She was scared and had chest pain.", "+chest_pain"),
    ("She is worried because her cough is worse.", "+cough"),
    ("Pain similar to his previous stroke.", "+stroke"),
    ("Dyspnea possibly secondary to COPD.", "+dyspnoea"),
    ("Dyspnea possibly secondary to his COPD.", "+dyspnoea +copd"),
    ("Dyspnea secondary to COPD.", "+dyspnoea +copd"),
    ("I don't believe she has CHF.", ""),
    ("No further strokes. No COPD exacerbation. No further vomiting.", "-vomiting"),
    # As a plan
    ("PLAN:\n1. Begin aspirin.\n2. Add a statin.\n3. Continue metoprolol.", "+beta_blocker"),
    ("We will also place him on carvedilol.", ""),
    ("He will be started on Coumadin.", ""),
    ("He was started on Coumadin.", "+anticoagulant"),
    ("He was given a prescription for atenolol.", ""),
    ("Will start Lipitor and continue aspirin.", "+aspirin"),
    ("Will check INR on Coumadin.", "+anticoagulant"),
    ("Needs refills of metoprolol.", "+beta_blocker"),
    ("She did start aspirin.", "+aspirin"),
    ("ADD, on metoprolol.", "+beta_blocker"),
    ("He cannot take beta-blockers.", ""),
    ("Allergies:\nAspirin\nOther ICU medications:\nMetoprolol", "+beta_blocker"),
]
LISTS = [
    ("AF not on anticoagulation, HTN.", "+atrial_fibrillation -anticoagulant +hypertension"),
    ("History of CVA with no residual deficits, COPD.", "+stroke +copd"),
    ("Diabetes without complications, hypertension.", "+diabetes +hypertension"),
    ("Diabetes without complications, hypertension or CHF.", "+diabetes -hypertension -heart_failure"),
    ("HTN without CHF, COPD.", "+hypertension -heart_failure -copd"),
    ("Chest pain without nausea, vomiting.", "+chest_pain -nausea -vomiting"),
    ("CXR without infiltrate, effusion, CHF.", "-heart_failure"),
    ("No fever, cough is improving.", "-fever +cough"),
    ("No chills, afebrile.", "-fever"),
    ("No alcohol, smokes daily.", "-alcohol_use +current_smoker"),
    ("No drugs, 1 ppd tobacco.", "+current_smoker"),
    ("No IVDU, social EtOH.", "+alcohol_use"),
    ("Pt not tolerating POs, vomiting.", "+vomiting"),
    ("no known history of hypertension, asthma or heart failure\ncopd", "-hypertension -heart_failure +copd"),
    ("colonoscopy in 2019 showed no polyps or other lesions anywhere\nhypertension", ""),
    ("no known history of asthma, peripheral arterial disease or\ndiabetes", "-diabetes"),
    ("Edema and erythema of the nasal turbinates.", ""),
    ("The mucosa was without edema.", ""),
    ("CXR showed vascular congestion and edema.", ""),
    ("No diabetes, stroke, or cancer in the family.", ""),
    ("FAMILY/SOCIAL HISTORY: Positive for diabetes. Nonsmoker.", "-current_smoker"),
    ("Malignancy cannot be entirely excluded.", ""),
    ("Legs are swollen.", "+oedema"),
    ("He smoked for 30 years.", ""),
    ("She smoked 1 ppd for 20 years.", ""),
    ("He has smoked for 30 years.", "+current_smoker"),
    ("He smoked for 30 years. Tobacco: 5 cigarettes a day.", "+current_smoker"),
    ("RESP: up to 15 PEEP.", ""),
    ("RR 18 PEEP 5.", "respiratory_rate=18"),
    ("He smoked for 18 years. The patient quit in 1967.", "-current_smoker"),
    ("Long smoking history, quitting 10 years ago.", "-current_smoker"),
    ("He smokes and is thinking of quitting.", "+current_smoker"),
]
TIMES = [
    ("He was seen 3 years ago. At that time his EF was 65%. Echo: EF 45%.", "ejection_fraction=45"),
    ("In 2019 she had gout. Her creatinine was 1.4. Today creatinine is 3.6.", "creatinine=3.6"),
    ("In 2015 her weight was 90 kg. Weight today is 80 kg.", "weight=80"),
    ("In 2015 he collapsed with a pulse of 130. The pulse fell to 80.", "heart_rate=130"),
    ("A man with gout 3 years ago presented. At that time HR was 130. HR fell to 80.", "heart_rate=130"),
    ("Hb 8.1 (12.0 in 2019). Hb 9 after transfusion.", "haemoglobin=8.1"),
    ("PMH: CKD, Cr 1.4.\nLABS: Cr 3.2.", "creatinine=3.2"),
    ("Previous labs:\nSodium: 140\nPotassium: 4.0\n\nLabs:\nSodium: 128", "sodium=128 potassium=4"),
    ("Vitals 12:00 08:00 04:00\nPulse 75 131 98", "heart_rate=98"),
    ("Vitals 12:00 08:00 04:00\nPulse 75 98", "heart_rate=98"),
    ("Lab Mar 14 Mar 13\nSodium 140 128", "sodium=128"),
    ("Time | Pulse | Temp\n2 PM | 80 | 37.0\n8 AM | 120 | 39.0", "heart_rate=120 temperature=39"),
]
VALUES = [
    ("Potassium was checked and came back at 5.9.", "potassium=5.9"),
    ("Heart rate is regular and 80.", "heart_rate=80"),
    ("BP was stable and 80 of Lasix was given.", ""),
    ("His pulse, taken manually, is 72.", "heart_rate=72"),
    ("Respirations even and unlabored at 18.", "respiratory_rate=18"),
    ("Glucose was a little high at 131.", "glucose=131"),
    ("Blood pressure is excellent today, 110/70.", "systolic_bp=110 diastolic_bp=70"),
    ("Hct will be sent at 22. Potassium was given at 5.", ""),
    ("Sats stable on mask at 60%.", ""),
    ("Temp 98.6 F. Weight is up 4 pounds at 171.", "temperature=37 weight=77.56"),
    ("Afebrile, 90, 120/60, 20", "-fever heart_rate=90 systolic_bp=120 diastolic_bp=60 respiratory_rate=20"),
    ("Afebrile, 97.9.", "-fever temperature=36.6"),
    ("Vitals: 7 97.2 80 134/70", "temperature=36.2 heart_rate=80 systolic_bp=134 diastolic_bp=70"),
    ("Sinus rhythm with PR 160 and QRS 90.", ""),
    ("Gallbladder ejection fraction was 12%.", ""),
    ("Atrial fibrillation at a rate of 120.", "+atrial_fibrillation heart_rate=120"),
    ("Urinalysis negative, white count 12.3.", "wbc=12.3"),
    ("Urinalysis was negative, with WBC 2.", ""),
    ("Poor urine output with creatinine 3.1.", "creatinine=3.1"),
    ("Naproxen sodium 140.", ""),
    ("BP 70/palp.", "systolic_bp=70"),
    ("No fever of 101.", "-fever"),
    ("Her highest weight was 305 pounds. She now weighs 280 pounds.", "weight=127"),
    ("Last visit her pulse was 90. Since her last visit the pulse has been 70.", "heart_rate=70"),
    ("HCT 24.5-> 1U PRBC.", "haematocrit=24.5"),
    ("He has COPD, which is a common cause of cough.", "+copd"),
    ("Mr. Abel is a known diabetic.", "+diabetes"),
    ("Sedated, breathing 24.", "respiratory_rate=24"),
    ("He is concerned about colon cancer.", ""),
    ("Seen locally on 3/2/93. HR was then 110.\nEXAM: HR 70.", "heart_rate=70"),
    ("Risks discussed were infection and stroke.", ""),
    ("(+) cough. (-) fever, nausea.", "+cough -fever -nausea"),
    ("84F NH resident.", "age=84"),
    ("101F rectally.", ""),
    ("He is now 66.", "age=66"),
]
LANGUAGES = [
    ("Paciente de 60 años, niega diabetes. Temp 38,5.", ""),
    ("Keine Beschwerden und kein Fieber. Diabetes: o.B.", ""),
    ("Pas d'hypertension.", ""),
    ("Нет COPD.", ""),
    ("She has a cough and was seen at the clinic. Kein Diabetes.", "+cough"),
    ("PAS 30, Sjögren's, HTN, creatinine 88.4 μmol/L", "+hypertension creatinine=1"),
]


@pytest.mark.parametrize(("text", "labels"), SPOKEN_OF + LISTS + TIMES + VALUES + LANGUAGES)
def test_statements(text, labels):
    assert not misses(PARSER.transform([text]).iloc[0], read_labels(labels))


def test_a_creatinine_of_kidney_failure_is_read_in_its_sources_unit():
    notes = [f"Creatinine 1.{tenths}" for tenths in range(9)] + ["Creatinine 9.8"]
    assert NoteParser(["creatinine"]).fit_transform(notes).iloc[-1, 0] == 9.8


def test_the_highest_weight_is_read_for_the_field_that_asks_for_it():
    table = NoteParser(["weight_max"]).fit_transform(["Her highest weight was 120 kg."])
    assert table.iloc[0, 0] == 120


@pytest.mark.parametrize(
    ("times", "order"),
    [
        (["08:00", "22:00"], [0, 1]),
        (["2200", "0200", "0600"], [0, 1, 2]),
        (["04:00", "00:00", "20:00"], [2, 1, 0]),
        (["12:30 AM", "11 PM"], [0, 1]),
        (["01/04/2021", "31/03/2021"], [1, 0]),
        (["02/03/21", "03/02/21", "03/01/21"], [0, 2, 1]),
        (["2021-03-04 08:00", "2021-03-04 06:00", "2019-12-01"], [2, 1, 0]),
        (["03/14", "10/20"], [0, 1]),
        (["1-Apr-21", "30-Mar-21"], [1, 0]),
        (["03/14 22:00", "02:00"], [0, 1]),
    ],
)
def test_the_order_of_times(times, order):
    assert time_order(times) == order


@settings(max_examples=40)
@given(st.lists(st.from_regex(TIME, fullmatch=True), min_size=1, max_size=4))
def test_any_times_are_put_in_some_order(times):
    assert sorted(time_order(times)) == list(range(len(times)))


@pytest.mark.parametrize("keep", ["first", "max"])
def test_fit_transform_reads_as_transform_does(keep):
    """The notes that show a source's units are not read again, unless those units change a value."""
    pounds = [f"Weight {weight} lb." for weight in range(140, 200)]
    notes = [*pounds, "Weight 120.", None, *pounds[:2], *(note for note, _ in ward_notes()[:4])]
    parser = NoteParser(SCHEMA, keep=keep)
    table = parser.fit_transform(notes)
    pd.testing.assert_frame_equal(table, parser.transform(notes))
    assert table.loc[len(pounds), "weight"] == pytest.approx(54.4, abs=0.1)
    assert parser.customary_units_ == NoteParser(SCHEMA, keep=keep).fit(notes).customary_units_


def test_a_habit_that_may_have_ended_was_still_once_present():
    table = NoteParser(["ever_smoker", "smoking_status"]).fit_transform(["He smoked for 30 years."])
    assert table.loc[0].dropna().to_dict() == {"ever_smoker": 1}
