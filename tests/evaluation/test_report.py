import base64
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import skmedtx as mt

LABEL = "<b>R&D</b> $x^$ კლინიკა"
CODING = [["f", "female"], ["m", "male"], ["femael", "female"]]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.html, self.tags, self.text = path.read_text("utf-8"), [], ""
        self.feed(self.html)
        self.pictures = [base64.b64decode(s).decode() for s in re.findall(r'base64,([^"]+)', self.html)]

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += f"{data} "


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    tables, target = mt.make_cohorts(600, notes=False)
    tables["clinic"][LABEL] = np.random.default_rng(0).normal(size=len(tables["clinic"]))
    tables["clinic"]["remarks"] = [
        f"Seen by Dr Zebedee on day {day} for a check" for day in tables["clinic"].index
    ]
    tables["lone"] = pd.DataFrame({"age (years)": [93.7], "outcome": [1]}).iloc[[0, 0]].assign(outcome=[0, 1])
    tables[LABEL], target[LABEL], target["lone"] = tables.pop("registry"), target.pop("registry"), "outcome"
    X, y = mt.stack_sources(tables, target=target)
    model = mt.make_diagnosis_pipeline(classifier=GaussianNB())
    model.set_params(similarityunitconverter__units={"survey": {"weight": "kg"}}).fit(X, y)
    path = tmp_path_factory.mktemp("report") / "report.html"
    return Page(mt.write_report(path, model, X, y, evaluation=mt.evaluate(model, X, y, cv=2), title=LABEL))


def test_it_has_every_section(page):
    assert re.findall("<h2>(.*?)</h2>", page.html) == [
        *("Flags", "Validation", "Cohorts", "Matches", "Conversions"),
        *("Cleaned values", "Imputed values", "Dropped columns", "Steps"),
    ]
    assert "% missing" in page.text
    assert len(page.pictures) == 4


def test_a_site_in_the_wrong_unit_stands_out(page):
    assert re.search(r"The median of 'weight' is 1\d\d kg in 'survey'", page.text)
    assert re.search(r'weight \(kg\)</th><td>.*?</td><td class="alert">⚠ 1\d\d ', page.html)
    assert "#c62828" in page.pictures[-1]


def test_labels_stay_text_and_nothing_is_loaded(page):
    assert page.text.count(LABEL) > 5
    assert not {tag for tag, _ in page.tags} & {"b", "script", "link"}
    links = [value for _, attrs in page.tags for name, value in attrs.items() if name in ("src", "href")]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert not any("<b>" in picture for picture in page.pictures)


def test_it_holds_no_patient(page):
    assert "under 5 patients" in page.text
    assert "93.7" not in page.text
    assert "zebedee" not in (page.text + "".join(page.pictures)).lower()
    assert "f=female" in page.text.lower()


@pytest.mark.filterwarnings("ignore:LabelMatcher could not read")
def test_rare_spellings_and_categories_are_not_quoted(simulate, tmp_path):
    X, y = simulate()
    X["sex"] = np.r_[["Femael"], np.resize(["F", "M"], 499)]
    X["ward"] = np.r_[["Zebedee"], np.resize(["east", "west"], 499)]
    X.loc[X.index % 7 == 3, "systolic_bp"] = 999
    model = mt.make_diagnosis_pipeline(classifier=GaussianNB())
    model.set_params(labelmatcher__mapping={"*": {"sex": {"field": "sex", "coding": CODING}}}).fit(X, y)
    text = Page(mt.write_report(tmp_path / "a.html", model, X, plots=False)).text.lower()
    assert "f=female, m=male, 1 rare spelling" in text
    assert "femael" not in text
    assert "zebedee" not in text
    assert "a code for missing in 43 of its cells" in text


def test_a_patient_with_many_rows_counts_once(tmp_path):
    ids = np.array([0] * 100 + list(range(1, 61)))
    X = pd.DataFrame({"MRN": ids, "dose": np.where(ids, ids / 7, 7319), "assay": np.where(ids, np.nan, 4271)})
    X["ward"] = pd.Categorical(np.where(ids, "east", "zebulon"))
    model = make_pipeline(make_column_transformer(("passthrough", ["dose"])), GaussianNB()).fit(X, ids % 2)
    page = mt.write_report(tmp_path / "r.html", model, X, plots=False).read_text("utf-8")
    assert "east" in page
    assert not [cell for cell in ("7,319", "4,271", "zebulon") if cell in page]

    display = mt.FieldDistributionDisplay.from_tables(X, X)
    assert display.after["assay"] == {}
    risk = mt.make_diagnosis_pipeline().fit(X, ids % 2)
    assert mt.FieldEffectDisplay.from_estimator(risk, X, fields=["dose"]).curves["dose"]["value"].max() < 9


def test_patients_count_once_where_only_a_mapping_explains_their_age_and_sex(tmp_path):
    ids = np.array([0] * 6 + list(range(1, 61)) * 2)
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"chart": ids, "q1": rng.integers(20, 90, 61)[ids], "q2": np.where(ids % 2, "F", "M")})
    X = X.assign(assay=np.where(ids, np.nan, 4271 + np.arange(len(ids)) / 100), source="clinic")
    X["q3"] = np.where(ids, np.where(ids % 3, "no", "yes"), "zebulon")
    coding = {"no": 0, "yes": 1, "zebulon": 1}
    mapping = {"q1": {"field": "age"}, "q2": {"field": "sex"}, "q3": {"field": "asthma", "coding": coding}}
    model = mt.make_diagnosis_pipeline().set_params(labelmatcher__mapping={"clinic": mapping})
    model.fit(X, ids % 4 == 0)
    page = mt.write_report(tmp_path / "r.html", model, X, plots=False).read_text("utf-8")
    cohorts_and_matches = page[page.index("<h2>Cohorts") : page.index("<h2>Steps")]
    assert not [cell for cell in ("4,271", "zebulon") if cell in cohorts_and_matches]
    assert mt.FieldDistributionDisplay.from_estimator(model, X, fields=["assay"]).after["assay"] == {}
    assert mt.FieldEffectDisplay.from_estimator(model, X, fields=["assay"]).curves["assay"]["rows"].min() > 6


def test_it_takes_several_validations(simulate, tmp_path):
    X, y = simulate()
    model = mt.PartialPoolingClassifier().fit(X, y)
    both = {"<i>": mt.evaluate(model, X, y), "unseen": mt.evaluate(model, X, y, cv="leave-one-source-out")}
    page = Page(mt.write_report(tmp_path / "a.html", model, X, y, evaluation=both, plots=False))
    assert re.findall("<h2>(Val.*?)</h2>", page.html) == ["Validation: &lt;i&gt;", "Validation: unseen"]
    assert "recalibrate for it. (Validation: unseen)" in page.text
    assert 'class="alert"' not in page.html.split("<h2>")[2]
    (called, missed), (false, _) = both["unseen"].confusion["a"].to_numpy()[::-1, ::-1]
    assert f"<th>a</th><td>{called}</td><td>{missed}</td><td>{false}</td>" in page.html
    with pytest.raises(ValueError, match="dict of those"):
        mt.write_report(tmp_path / "a.html", model, X, evaluation=list(both.values()))


def test_a_search_with_many_classes_and_no_plots(simulate, tmp_path):
    X, y = simulate()
    y += X["age"].to_numpy() > 65
    model = GridSearchCV(
        mt.PartialPoolingClassifier(), {"spread": [0.3]}, cv=mt.SourceStratifiedKFold(2)
    ).fit(X, y)
    page = Page(mt.write_report(tmp_path / "a.html", model, X, y, plots=False))
    assert "Predicted 2" in page.text
    assert "spread=0.3" in page.text
    assert not page.pictures
    assert "not validated" in Page(mt.write_report(tmp_path / "a.html", model, X, plots=False)).text


def test_it_replaces_no_data_file(simulate, tmp_path):
    X, y = simulate()
    with pytest.raises(ValueError, match=r"ends in \.html"):
        mt.write_report(tmp_path / "patients.csv", mt.PartialPoolingClassifier().fit(X, y), X)
