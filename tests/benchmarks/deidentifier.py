"""Deidentifier's miss rates on identifiers planted in full outpatient notes, by kind and by casing.

    SKMEDTX_DATA=... python -m tests.benchmarks.deidentifier [-v]

An identifier is missed if any letter or digit of it is left. The identifiers and the sentences that carry
them are model-written, and the rules were developed with them in view. The notes are those of ACI-Bench
(Yim et al., 2023).

It also scores deidentifier_texts.txt: short, hard, model-written texts, one a line, with each identifier in
braces. Those with none are dense with eponyms and brands. The weights are fitted on these, among others.

deidentifier_shift_notes.txt has terse, misspelt shift notes in the same format, which are fitted as one
corpus. No weight is fitted on them, but the rules were developed on them. The share of words hidden is also
measured on dictated notes, where it includes their own dates and names. Nothing is fitted or developed on
the files named "held_out": don't read their misses.

deidentifier_held_out.txt has typical texts in the same format, and gives the independent figure. They are
held out: change no rule or list for them. A model wrote them before it read the rules, and the same model
revised the rules on other texts.
"""

import json
import os
import random
import re
import string
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from skmedtx import Deidentifier


def split(text):
    return [item.replace("_", " ") for item in text.split()]


WORD = re.compile(r"[^\W_]+")
CASINGS = {"as written": str, "capitals": str.upper, "lower case": str.lower}
NAMES = {
    "name, common": (
        split("James Linda Kevin Donna Eric Nancy Carlos Ashley Gary Megan Tyler Carol Frank Joyce Sam Amy"),
        split("Miller Davis Moore Clark Lopez Young King Wright Hill Adams Baker Hall Reed Bell Ward Cook"),
    ),
    "name, rare": (
        split("""Ottoline Zebedee Perpetua Lysander Tamsin Thaddeus Isaura Corwin Marisela Evander Philippa
              Leofric Sunniva Crispin Verity Jolyon Keturah Dashiell Shaniqua Deontae Braelynn Jaxton"""),
        split("""Quillfeather Thistlewood Vanterpool Oxenham Pellworth Szabados Haverkamp Drinkwater Mabry
              Featherstonhaugh Loudermilk Yarbrough Scroggins Tewksbury O'Hanrahan McElhinney Stubblefield
              Ashby-Crane Delacroix Winterbottom Kettleman Fairweather"""),
    ),
    "name, non-English": (
        split("""Oluwaseun Xiaoling Thanh Siddharth Małgorzata Tekle Nkechi Hyun-woo Abdirahman Ngozi
              Yevgenia Farzaneh Kealoha Tsering Mehmet Ximena Wanjiru Dimitrios Haruto Zurab
              Lakshmi Søren Wei Amara"""),
        split("""Adeyemi Zhuang Nguyen Venkataraman Wiśniewska Gebremariam Okonkwo Baek Warsame Tkachenko
              Rahimzadeh Kahananui Wangchuk Öztürk Quispe Kamau Papadopoulos Tsukamoto Kvaratskhelia Li
              van_der_Meulen Al-Mansouri de_la_Fuente Ng"""),
    ),
    "name, also a word": (
        split("Hope Grace Rose Mark Bill Dawn Chase Summer Hunter Joy Pat April Sky Faith Dean Ivy"),
        split("Brown Stone Price Long Rice Snow Fox Church Castle Winter Bird Short Field Lamb Day Page"),
    ),
}
NAME_FRAMES = [
    "{full} is a 57-year-old who comes in for follow-up.",
    "Patient: {full}",
    "Name: {reversed}",
    "The plan was discussed with Dr. {last} this morning.",
    "Mrs. {last} agrees.",
    "Her daughter, {first}, helps with meals.",
    "{first} reports sleeping better.",
    "Electronically signed by {full}, MD",
    "A copy goes to {full} for review.",
    "We will ask {full} to arrange transport.",
    "I reminded {first} to bring the list.",
    "Seen with {initial} today.",
    "{full} was last here in the spring.",
    "RE: {full}",
    "Thank you for referring {full}.",
    "{first} has had no falls.",
    "Pt {reversed} arrived late.",
    "Follow up with Dr {last} in two weeks.",
    "According to {first}, the cough is better.",
]
TOWNS = split("""Tulsa Spokane Grand_Rapids Little_Rock Duluth Macon Yuma Kalamazoo Fort_Wayne Leeds Kutaisi
    Pflugerville Wapakoneta Tillamook Ely Skowhegan Cedar_Falls Ashby-de-la-Zouch Bemidji
    Saratoga_Springs""")
STEMS = split("""Larkfield Mercy Pine_Ridge St._Brendan's Okanogan Good_Samaritan Halvorsen North_Shore
    Tri-County Westbrook Sacred_Heart Blue_Mesa Kingsway Ochsner""")
HEADS = split("Hospital Medical_Center Clinic Memorial_Hospital Health Regional Family_Practice Nursing_Home")
STREETS = split("Alder Quarry Kenilworth North_Main Old_Mill Juniper W._14th Fox_Run Tamarack Harbor_View")
DATES = split("%m/%d/%Y %d.%m.%Y %Y-%m-%d %B_%d,_%Y %d_%b_%Y %b._%d %m/%d/%y %d-%b-%y %B_%Y %m/%d %d%b%Y")


def fill(rng, shape):
    pools = {"#": string.digits, "?": string.ascii_uppercase}
    return "".join(rng.choice(pools.get(char, char)) for char in shape)


def sentences(rng):
    """Each is a kind, a sentence with {} in it, and the identifier that goes there."""
    pick = rng.choice
    for kind, (given, surnames) in NAMES.items():
        for frame in rng.sample(NAME_FRAMES, 3):
            first, last = pick(given), pick(surnames)
            forms = {"full": f"{first} {last}", "reversed": f"{last}, {first}", "first": first, "last": last}
            slot = re.search(r"{(\w+)}", frame)
            yield kind, frame.replace(slot[0], "{}"), forms.get(slot[1], f"{first[0]}. {last}")
    frames = "She lives in {}.", "He drove here from {} today.", "The scan was done in {} last spring."
    yield "town", pick(frames), pick(TOWNS)
    street = f"{rng.randint(1, 9999)} {pick(STREETS)} {pick(split('Street Ave Road Lane Drive Court Blvd'))}"
    address = f"{street}{pick(['', ', Apt 4B'])}, {pick(TOWNS)}, {pick(['OH', 'WA', 'Texas'])} "
    yield "address", pick(["Address: {}", "Mail the forms to {}."]), address + fill(rng, "#####")
    frames = "He was admitted to {} overnight.", "Records from {} were reviewed.", "{} sent the images."
    yield "institution", pick(frames), f"{pick(STEMS)} {pick(HEADS)}"
    day = pd.Timestamp("1995-01-01") + pd.Timedelta(days=rng.randrange(11_000))
    frames = "Surgery was on {}.", "DOB: {}", "The MRI from {} was reviewed."
    yield "date", pick(frames), day.strftime(pick(DATES))
    frames = "Her mother is a {}-year-old widow.", "Age: {}", "His father died at age {}.", "A {} y/o aunt."
    yield "age over 89", pick(frames), str(rng.randint(90, 106))
    shapes = "(###) ###-####", "###-###-####", "###.###.####", "+44 20 #### ####", "+995 5## ## ## ##"
    yield "phone", pick(["Call {} with questions.", "Fax: {}", "Reach her on {}."]), fill(rng, pick(shapes))
    shapes = (
        "?????.????@????.org",
        "????##@mail.example.com",
        "https://portal.example.org/p/#####",
        "10.##.#.1##",
    )
    yield "e-mail or web", pick(["Results go to {}.", "See {} for details."]), fill(rng, pick(shapes)).lower()
    frames = "MRN: {}", "Member ID {} is on file.", "Pacemaker serial number {}.", "Acct #{}", "Filed as {}."
    shapes = "#######", "###-##-####", "??-######", "?########", "#??#-??#-??##", "???######?"
    yield "number", pick(frames), fill(rng, pick(shapes))


def plant(note, rng):
    """The note with identifiers after some of its lines, and where each is."""
    lines = note.split("\n")
    planted = [(rng.randrange(len(lines)), *sentence) for sentence in sentences(rng)]
    text, spans = "", []
    for number, line in enumerate(lines):
        text += line
        for _, kind, frame, value in (item for item in planted if item[0] == number):
            before, after = frame.split("{}")
            text += (" " if text.endswith(".") and frame.endswith(".") else "\n") + before
            spans.append((kind, len(text), len(text) + len(value)))
            text += value + after
        text += "\n"
    return text, spans


def masks(step, texts):
    hidden = [np.zeros(len(text), bool) for text in texts]
    for span in step.find(texts).itertuples():
        hidden[span.note][span.start : span.end] = True
    return hidden


def score_texts(step, title, file):
    lines = Path(__file__).with_name(file).read_text(encoding="utf-8").splitlines()
    for casing, recase in CASINGS.items():
        cases = [re.split("[{}]", recase(line.replace("\\n", "\n"))) for line in lines]
        hidden, altered = [], []
        for parts, mask in zip(cases, masks(step, ["".join(parts) for parts in cases]), strict=True):
            by_part = np.split(mask, np.cumsum([len(part) for part in parts]))
            for identifier, marks in zip(parts[1::2], by_part[1::2], strict=False):
                hidden.append(
                    all(mark for char, mark in zip(identifier, marks, strict=True) if char.isalnum())
                )
            altered += [mask.any()] if len(parts) == 1 else []
        print(
            f"{title}, {casing}: {sum(hidden)} of {len(hidden)} identifiers hidden ({np.mean(hidden):.1%}), "
            f"{sum(altered)} of {len(altered)} clean texts altered ({np.mean(altered):.0%})"
        )


def score_shift_notes(title, file):
    """A word is a run of letters and digits, and counts as hidden if all of it is."""
    lines = Path(__file__).with_name(file).read_text(encoding="utf-8").splitlines()
    for casing, recase in CASINGS.items():
        cases = [re.split("[{}]", recase(line.replace("\\n", "\n"))) for line in lines]
        texts = ["".join(parts) for parts in cases]
        identifiers, others = [], []
        for parts, mask in zip(cases, masks(Deidentifier().fit(texts), texts), strict=True):
            by_part = np.split(mask, np.cumsum([len(part) for part in parts]))
            for number, (part, marks) in enumerate(zip(parts, by_part, strict=False)):
                hidden = [marks[slice(*word.span())].all() for word in WORD.finditer(part)]
                if number % 2:
                    identifiers.append(all(hidden))
                else:
                    others += hidden
        print(
            f"{title}, {casing}: {np.mean(identifiers):.1%} of {len(identifiers)} identifiers hidden, "
            f"and {np.mean(others):.2%} of {len(others):,} other words"
        )


def score_dictated_notes():
    path = Path(os.environ["SKMEDTX_DATA"]) / "dictated_notes.jsonl"
    notes = [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()]
    for casing, recase in CASINGS.items():
        texts = list(map(recase, notes))
        found = Deidentifier().fit(texts).find(texts)
        words = [len(WORD.findall(texts[row.note][row.start : row.end])) for row in found.itertuples()]
        shares = pd.Series(words).groupby(found["kind"] == "DATE").sum() / len(WORD.findall(" ".join(texts)))
        print(
            f"Dictated notes, {casing}: {shares[True]:.2%} of words hidden as dates, {shares[False]:.2%} else"
        )


def main():
    step, rows, shares = Deidentifier(progress=False).fit([""]), [], {}
    score_texts(step, "Held-out texts", "deidentifier_held_out.txt")
    score_texts(step, "Held-out letters", "deidentifier_letters_held_out.txt")
    score_shift_notes("Held-out intensive-care notes", "deidentifier_ward_held_out.txt")
    score_shift_notes("Shift notes", "deidentifier_shift_notes.txt")
    score_shift_notes("Shift notes by another writer", "deidentifier_other_writer.txt")
    score_dictated_notes()
    score_texts(step, "Hard texts", "deidentifier_texts.txt")
    lines = (Path(os.environ["SKMEDTX_DATA"]) / "visit_notes.jsonl").read_text(encoding="utf-8").splitlines()
    notes, rng = [json.loads(line)["text"] for line in lines], random.Random(0)
    planted = [plant(note, rng) for note in notes * 5]
    for casing, recase in CASINGS.items():
        texts = [recase(text) for text, _ in planted]
        for text, mask, (_, spans) in zip(texts, masks(step, texts), planted, strict=True):
            for kind, start, end in spans:
                missed = any(text[at].isalnum() and not mask[at] for at in range(start, end))
                rows.append((kind, casing, missed))
                if missed and "-v" in sys.argv:
                    print(
                        f"{text[max(start - 20, 0) : start]}[{text[start:end]}]{text[end : end + 12]}".split(
                            "\n"
                        )
                    )
        texts = [recase(note) for note in notes]
        pairs = zip(texts, masks(step, texts), strict=True)
        shares[casing] = np.mean([mask[w.start()] for text, mask in pairs for w in re.finditer(r"\w+", text)])

    table = pd.DataFrame(rows, columns=["kind", "casing", "missed"])
    rates = table.pivot_table("missed", "kind", "casing", sort=False, margins=True, margins_name="all") * 100
    print(f"Missed, % of {len(table) // 3:,} identifiers in {len(planted)} notes")
    print(rates.drop(columns="all").round(1).to_string())
    print("Words hidden in the notes with nothing planted, which have names and dates of their own:")
    print(", ".join(f"{casing} {share:.2%}" for casing, share in shares.items()))
    start = time.process_time()
    step.transform(notes * 5)
    print(
        f"{5 * sum(len(note.split()) for note in notes) / (time.process_time() - start):,.0f} words a second"
    )


if __name__ == "__main__":
    main()
