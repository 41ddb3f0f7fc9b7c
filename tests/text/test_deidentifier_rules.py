"""What Deidentifier hides and keeps, as annotated sentences: {KIND:hidden words}."""

import re
import string
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skmedtx import Deidentifier

MARK = re.compile(r"{(\w+):(.*?)}", re.S)

# These hold in capitals and in lower case too.
ANY_CASE = """
Mrs. {NAME:Ysolde Farthingale} was seen by Dr. {NAME:van der Berg}.
Pt: {NAME:O'Brien, Mary-Kate}  DOB {DATE:1/2/34}  MRN#{ID:00123456}
{NAME:Oluwaseun Adeyemi} is a 54-year-old man with COPD.
Her daughter, {NAME:Grace}, and {NAME:José Ñúñez} came too.
First name: {NAME:Sky}  Last name: {NAME:Walker}  Sex: F
Seen with {NAME:K. Okonkwo} today.
{NAME:Will Smith} called.
Drs. {NAME:Brown} and {NAME:White} agree.
Report given to {NAME:Uba} RN, and {NAME:Eun-bi} has had lunch.
{NAME:Ife} (sister) and her son {NAME:Chase} visited.
Author: {NAME:Szalai, Noa}
Kind regards, {NAME:Sun-hee Yi}
{NAME:Tom Ogunleye}, {AGE:95}, fell. His wife, {AGE:93}, is frail.
He works at {INSTITUTION:Anvil Forge} and lives at {PLACE:3/17 Quarry Road}.
From {DATE:4/5} to {DATE:4/9/2021}; back Tue {DATE:6/7}.
Specimen {ID:B19-204}, our ref {ID:TR/ab/550912}, last four {ID:7302}.
Dr. {NAME:Bell} diagnosed Bell's palsy.
Dr. {NAME:Foley} placed a Foley catheter.
{NAME:John Smith}'s disease has progressed.
Mr. {NAME:Quarrington} fell, and we saw the {NAME:Quarrington} family.
Admitted to {INSTITUTION:St. Brendan's Hospital} on {DATE:March 3rd, 2021}.
Records from {INSTITUTION:Pine Ridge Medical Center} were reviewed.
Transferred from {INSTITUTION:KGH} to {INSTITUTION:RVH}.
She lives at {PLACE:12B Alder Street, Apt 4, Ely, NV 89301}.
He grew up in {PLACE:Grand Rapids} and was born in Mexico.
Seen {DATE:2021-03-04}, {DATE:04MAR2021}, {DATE:25.11.2008}, {DATE:Aug 6 07} and on {DATE:3/14}.
Headaches since the {DATE:13th} and worse after the {DATE:15th}. Ulcers on the 3rd and 4th toes.
Pain 8/10 since the {DATE:3rd of May}; diagnosed in 2015, born in {DATE:1931}.
Visits: {DATE:1/2/20},{DATE:3/4/20}
A {AGE:92}-year-old, a {AGE:ninety-four} year old, age {AGE:101}, and an 89-year-old.
{AGE:94}M with chest pain.
Call {PHONE:(212) 555-0198 x12} or {PHONE:+44 20 7946 0958}; pager {PHONE:4321}.
Write to {EMAIL:j.doe+x@mail.example.org}, or see {URL:https://example.org/p?id=7} from {URL:10.2.3.44}.
SSN {ID:123 45 6789}, Medicare {ID:1EG4-TE5-MK73}, serial no. {ID:PJN123456H}, plate {ID:7ABC123}.
Filed under {ID:88213907} and {ID:QT-449120}.
BP 120/80, strength 5/5, 2/6 murmur, 20/20 vision, on 1/2 tablet, titre 1:640, 10/20/30 mg, at 31 4/7 weeks.
Platelets 250000, range 150000-450000, WBC 11,400, CK 123456 U/L, heparin 25000 units, reference 7.35-7.45.
Temp 99F, HR 92, SpO2 95%. He is 95 kg, with 100 pack-years.
She may take 5 mg. Severe MR. No DR. Moderate TR. QRS 90 ms. Normal axis. Serial 12-lead ECGs.
Glasgow Coma Scale 15, Wells score 3, Murphy's sign, Graves' disease, Child-Pugh B, has Parkinson's.
Framingham risk score, Ottawa ankle rules, St. John's wort, West Nile virus, Stevens-Johnson syndrome.
Continue Eliquis and Lasix. Started Qelbree 100 mg. Meds: Vraylar, Nurtec.
Vitamin D. Brown sputum. Frank blood. E. coli grew. White blood cell count rose.
Brief Hospital Course: seen in Cardiology Clinic, then at an outside hospital and the Intensive Care Unit.
Variants rs1801133, c.1521_1523del and G20210A; stage pT3N0M0; G2P1001; fused C3-C4-C5-C6.
Seen, d.o.b. {DATE:4.7.61}; drain removed {DATE:4/22}; her sister is {AGE:101}. SNOMED 44054006.
Mob: {PHONE:98410 22734}, Rx {ID:6620418}, subject {ID:04-117}, Medicare {ID:2123 45670 1}.
Write to {EMAIL:ann dot b at mail dot ie} or {PLACE:12 rue Lepic}.
Braden 14, Deauville 3, Hawkins and Neer signs, Widal negative. Tab Zerodol given.
{NAME:Kelly}'s pump failed. {NAME:Douglas} needs tests. {NAME:Zhou} points to the knee.
She lives in {PLACE:Stoke-on-Trent}.
Washout {DATE:7/3}. Valve replaced {DATE:12/19}; MI {DATE:8/97}; cultured {DATE:10/5}; in from {DATE:3/14-16}.
On CPAP 10/5, then PS 14/7. Now 12/5 40%. Vent 10/5/40. AC 12/600/.5/5. GCS 10/15. Apgar scores of 7/9.
Has pain. Now 2/10. Rales 1/3 up. D5 1/2 NS. Strength 4/5. RR 12-18. CVP 8-14.
Shift 0700-1900. Plt 212 150-4000 /uL. TV 500-1000. Platelets 340000/mm3. ID: T101.2. PT 1400.
Ring {PHONE:(31) 4440-2718} or {PHONE:02.61.91.07.33}; son {PHONE:608/555/0117}; home {PHONE:555-0164}.
Age/Gender: {AGE:93}/M. She was 98.6 at noon.
SSN ***-**-{ID:6604}; card ending with 12 pills; account ending in {ID:9917}.
Post to {PLACE:NE14LP} or {PLACE:K1A0B1}. Stage T2N0M0, given q12hr.
PID|1||{ID:70412}||{NAME:TABLE^CHAIR}||{DATE:19580702}|F
Pt MAE, PERLA, brady at times. Clear amber urine. Left hand cool. Call bell in reach. R. groin soft.
Calm at start of shift, walked in hall. Sent to CT, returned from MRI. Hx CAD, MI. Vit K. NG tube in.
Husb {NAME:Norm} and son {NAME:Rich} in. Dr. {NAME:White} saw white sputum.
Study of {NAME:STONE^MARK}, done with {NAME:H. Long}. {NAME:Frank Reed} is a 60 yo.
Found on the {PLACE:300 block of Quarry Road}; lives at {PLACE:Flat 2/9 Mill Lane}.
Filed as {ID:48213}. Platelets were about 48213, and she walks 10000 a day.
The stitches came out {DATE:7-22}. She can manage 8-10 before she tires, and takes 1-2 at night.
Pt s/p cabg, hr 80s, c/o to {NAME:Pellworth} 6 in am. Freq mouth care, am labs sent, wants to go home.
Pt on D5 1/2 w/ 20 K, per dr {NAME:Hill} ok to eat. Seen by dr {NAME:Iyer}. Organ bank aware.
Resp failure 2/2 pna, admitted {DATE:2/2} from home. Has a Greenfield filter. Dressing to shin.
MS: Alert at times. Had a leukocytosis to 23450.
Was at {INSTITUTION:Sacred Heart} for a week. NS@100ml, anxious @times.
"""

AS_WRITTEN = """
Dr.&nbsp;<b>{NAME:Stone}</b> saw {NAME:Ann B. Doe}, initials {NAME:A.B.D.}, today.
He was seen at {INSTITUTION:Oxbow Med. Center}.
Dr. {NAME:Do} and Mr. {NAME:Ho} met with a nurse.
She was moved to {PLACE:Bluebell Ward}, and has carers from {INSTITUTION:Willing Hands Care}.
The skin was closed using staples, and she was seen by Social Work and Palliative Care.
It is followed by Nephrology, who advise against a Thyroplasty.
She seems to miss her grandchildren.
Her Framingham Risk Score was taken in {PLACE:Salem, OR}.
Seen with {NAME:D. Short} today, and by Dr {NAME:de la Cruz} too.
Pt is a 63 yo w/ hx of GI bleed, from {PLACE:Santa Rosa, CA}, on tele.
Night shift: {NAME:Bill} slept poorly. Thanks, {NAME:Pep}
He works at {INSTITUTION:Brightwater Mills} and asks for {NAME:Zephyrine}.
{NAME:SMITH, JOHN} was given Tylenol, and Eikenella corrodens grew.
Patient {NAME:Иван Петров} and Ms. {NAME:李} were seen.
Call {PHONE:２１２–５５５–０１９８} on {DATE:3\u00a0May\u00a02021}.
პაციენტი: {NAME:გიორგი ბერიძე}, {AGE:92} წლის, დაბ. {DATE:12 მარტი 1931}, ტელ: {PHONE:599 12 34 56}
ავადმყოფი {NAME:თეკლა ჯორბენაძე} შემოვიდა. პაციენტი: {NAME:ლომია ცუცა}
პირადი ნომერი {ID:01001012345}, ასაკი: {AGE:95}
{NAME:ნინო გელაშვილს} ჩაუტარდა ექოსკოპია {PLACE:თბილისში}, {DATE:2014 წლის 5 მაისს}.
ექიმი {NAME:ნ. კვარაცხელია}, {INSTITUTION:კლინიკა „ჯანმრთელი ქალაქი“}.
ბ-ნი {NAME:ჩხეტია} და {NAME:ᲒᲘᲝᲠᲒᲘ ᲑᲔᲠᲘᲫᲔ}.
ცხოვრობს {PLACE:რუსთაველის გამზირი 45}, სოფელ {PLACE:ნიქოზში}.
ღვიძლის სიგრძე 120 მმ. ანემია, პნევმონია. პაციენტი უჩივის ტკივილს და მარტო ცხოვრობს.
"""


@pytest.fixture(scope="module")
def step():
    return Deidentifier().fit([""])


def check(step, annotated, recase=str):
    text = recase(MARK.sub(r"\2", annotated))
    expected = "".join(
        f"[{part}]" if n % 2 else recase(part) for n, part in enumerate(re.split(r"{(\w+):.*?}", annotated))
    )
    assert step.transform([text]) == [expected]


@pytest.mark.parametrize("recase", [str, str.upper, str.lower], ids=["as written", "capitals", "lower"])
@pytest.mark.parametrize("annotated", ANY_CASE.strip().splitlines())
def test_sentences_in_any_case(step, annotated, recase):
    check(step, annotated, recase)


@pytest.mark.parametrize("annotated", AS_WRITTEN.strip().splitlines())
def test_sentences_as_written(step, annotated):
    check(step, annotated)


def test_a_file_as_it_may_be_saved(step):
    text = "Name:\tJosé Ñúñez\nSeen by Dr.\nOkafor on March\n3, 2021 at Larkfield\nHospital today.\n"
    for saved in (text, text.replace("\n", "\r\n"), "\ufeff" + text, unicodedata.normalize("NFD", text)):
        words = step.transform([saved])[0].lstrip("\ufeff").split()
        assert " ".join(words) == "Name: [NAME] Seen by Dr. [NAME] on [DATE] at [INSTITUTION] today."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call 608 555\n0117 today.", "Call [PHONE] today."),
        ("Call 608-\r\n555-0117 today.", "Call [PHONE] today."),
        ("MRN 44-719-\n0255 noted.", "MRN [ID] noted."),
    ],
)
def test_a_number_may_wrap(step, text, expected):
    assert step.transform([text]) == [expected]


@given(st.dates(), st.sampled_from(["Hernia mended {}.", "{} went well.", "wound reopened {} by surgery"]))
def test_a_month_and_day_is_a_date_if_nothing_says_otherwise(step, day, sentence):
    assert step.transform([sentence.format(f"{day.month}/{day.day}")]) == [sentence.format("[DATE]")]


@given(st.integers(5, 25), st.integers(3, 12), st.sampled_from(["PSV", "BiPAP", "cpap of"]))
def test_settings_are_no_date(step, support, peep, mode):
    text = f"Changed to {mode} {max(support, peep)}/{peep} overnight."
    assert step.transform([text]) == [text]


SYLLABLES = st.sampled_from(["ka", "zo", "mbe", "ru", "shi", "wa", "ndo", "kwe", "ji", "yu"])
INVENTED = st.lists(SYLLABLES, min_size=3, max_size=4).map("".join).map(str.title)


@given(INVENTED, INVENTED, st.dates().filter(lambda day: 1900 < day.year < 2100), st.integers(10**5, 10**11))
def test_planted_identifiers_go_and_values_stay(step, first, last, day, number):
    for recase in (str, str.upper, str.lower):
        check(
            step,
            f"{{NAME:{first} {last}}} had sodium 131 mmol/L on {{DATE:{day:%d %B %Y}}}, MRN {{ID:{number}}}.",
            recase,
        )


PIECES = [
    "Dr",
    "Mr",
    ".",
    ",",
    ":",
    "-",
    "'",
    "/",
    "@",
    "#",
    "(",
    "\n",
    "St",
    "of",
    "at",
    "in",
    "on",
    "Name",
    "MRN",
    "Hospital",
    "Street",
    "John",
    "Brown",
    "Zorblat",
    "O",
    "A",
    "s",
    "may\nMarch",
    "3",
    "14",
    "92",
    "2021",
    "45402",
    "OH",
    "1.5",
    "٣",
    "²",
    "½",
    "age",
    "year",
    "old",
    "Apt",
    "disease",
    "ქ",
    "ექიმი",
    "ბერიძე",
    "კლინიკა",
    "მარტი",
    "გამზირი",
    '"',
    "́\n\x00",
    "�",
    "İ",
    "ß",
    "[NAME]",
    "www.",
    ".com",
    "box",
    "ninety",
    "hundred",
    "სახელობის",
    "address",
]
SOUP = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " "])).map("".join)).map("".join)


@settings(max_examples=400)
@given(st.one_of(SOUP, st.text(), st.text(string.digits + "-/., :")), st.booleans())
def test_any_text_gives_ordered_spans_that_transform_replaces(text, form_lines):
    step = Deidentifier(["John Brown"], form_lines=form_lines).fit([text])
    done, expected = 0, ""
    for span in step.find([text]).itertuples():
        assert done <= span.start < span.end <= len(text)
        expected += f"{text[done : span.start]}[{span.kind}]"
        done = span.end
    assert step.transform([text]) == [expected + text[done:]]


@pytest.mark.parametrize("unit", ["1-", "a.", "@a", "Dr. ", "A. ", "é-1-", "John ", "at ", "ქ. ", "9"])
def test_long_hostile_texts_finish(step, unit):
    """Each would take minutes if a rule were quadratic."""
    text = unit * (40_000 // len(unit))
    found = step.find([text])
    assert (found["end"] <= len(text)).all()
