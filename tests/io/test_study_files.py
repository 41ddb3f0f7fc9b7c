"""read_table on SAS, SPSS, Stata, Parquet and compressed files."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from skmedtx.harmonize import attach_events
from skmedtx.io import _files, read_codebook, read_table
from skmedtx.io._table import _parquet
from skmedtx.io._table._statistical import _loading

TABLE = pd.DataFrame({"ID": ["007", "012", "020"], "AGE": [54, 0, 47], "WT": [81.5, np.nan, 0.0]})
WRITERS = {
    "xpt 5": lambda table, path: pyreadstat.write_xport(table, path, file_format_version=5),
    "xpt 8": pyreadstat.write_xport,
    "sav": pyreadstat.write_sav,
    "zsav": lambda table, path: pyreadstat.write_sav(table, path, compress=True),
    "por": pyreadstat.write_por,
    "dta": pyreadstat.write_dta,
    "old dta": lambda table, path: table.to_stata(path, write_index=False, version=114),
    "parquet": pd.DataFrame.to_parquet,
}
PACKERS = [gzip.compress, bz2.compress, lzma.compress, lambda content: pa.compress(content, "zstd", True)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.dat"


@pytest.mark.parametrize("kind", WRITERS)
def test_each_format_gives_the_table_whatever_its_ending(path, kind):
    WRITERS[kind](TABLE, path)
    assert_frame_equal(read_table(path), TABLE)
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert_frame_equal(read_table(path), TABLE)


@pytest.mark.parametrize("kind", ["xpt 5", "sav", "dta", "parquet"])
def test_a_file_that_is_cut_short_is_refused(path, kind):
    WRITERS[kind](pd.concat([TABLE] * 200, ignore_index=True), path)
    path.write_bytes(path.read_bytes()[:-701])
    with pytest.raises(ValueError, match=r"study\.dat.*cut short"):
        read_table(path)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.integers(-9999, 9999), min_size=1, max_size=20), st.sampled_from(["sav", "dta", "xpt 8"]))
def test_numbers_come_back_as_they_were_written(tmp_path_factory, tenths, kind):
    path = tmp_path_factory.getbasetemp() / "numbers"
    WRITERS[kind](pd.DataFrame({"x": np.array(tenths) / 10, "id": 1}), path)
    np.testing.assert_allclose(read_table(path)["x"], np.array(tenths) / 10, rtol=1e-14)


@pytest.mark.parametrize(
    ("stored", "labels", "shown"),
    [
        ([1, 2, 1], {1: "Male", 2: "Female"}, ["Male", "Female", "Male"]),
        ([1, 2, 8], {1: "Yes", 2: "No", 8: "Unknown / not reported"}, ["Yes", "No", np.nan]),
        (["m", "f", ""], {"m": "Male", "f": "Female"}, ["Male", "Female", np.nan]),
        ([0, 4, 10], {0: "No pain", 10: "Worst pain"}, [0, 4, 10]),
        ([54, 61, 99], {99: "99 or older"}, [54, 61, 99]),
        ([54, 61, 77], {77: "Refused"}, [54, 61, np.nan]),
        ([54, 61.5, 888], {888: "Too ill to stand"}, ["54", "61.5", "Too ill to stand"]),
        ([1, 2, 3], {1: "1", 2: "2", 3: "3"}, [1, 2, 3]),
        ([1, 2] * 20 + [3], {1: "Yes", 2: "No"}, ["Yes", "No"] * 20 + ["3"]),
    ],
)
def test_value_labels_replace_codes_but_not_measurements(path, stored, labels, shown):
    pyreadstat.write_sav(pd.DataFrame({"v": stored}), path, variable_value_labels={"v": labels})
    assert_frame_equal(read_table(path), pd.DataFrame({"v": shown}))


def test_declared_missing_values_are_applied_and_listed(path):
    table = pd.DataFrame({"wt": [70.0, 97, 99, 45], "sex": [1, 2, 1, 2]})
    pyreadstat.write_sav(
        table,
        path,
        column_labels=["Body weight", None],
        missing_ranges={"wt": [{"lo": 97, "hi": 99}, 45]},
        variable_value_labels={"sex": {1: "male", 2: "female"}},
    )
    assert read_table(path)["wt"].count() == 1
    assert read_table(path, as_text=["sex"])["sex"].tolist() == ["1", "2", "1", "2"]
    codebook = read_codebook(path)
    assert (codebook["wt"].description, set(codebook["wt"].missing)) == ("Body weight", {45, 97, 98, 99})
    assert codebook["sex"].codes == ((1, "male"), (2, "female"))


def test_statas_short_floats_dates_and_lettered_missing_values(path):
    table = pd.DataFrame({"k": np.float32([5.1, np.nan]), "day": pd.to_datetime(["2020-03-04", None])})
    table.to_stata(path, write_index=False, convert_dates={"day": "td"})
    read = read_table(path)
    assert (read["k"][0], read["day"][0]) == (5.1, pd.Timestamp("2020-03-04"))
    lettered = pd.DataFrame({"v": [1, "a", 2]})
    labels = {"v": {1: "yes", 2: "no", "a": "moved away"}}
    pyreadstat.write_dta(lettered, path, missing_user_values={"v": ["a"]}, variable_value_labels=labels)
    assert read_table(path)["v"].fillna("").tolist() == ["yes", "", "no"]


def test_a_transport_file_with_two_tables_is_refused(path):
    WRITERS["xpt 5"](TABLE, path)
    content = path.read_bytes()
    path.write_bytes(content + content[240:])
    with pytest.raises(ValueError, match="2 tables"):
        read_table(path)


def test_a_transport_file_in_a_code_page_asks_for_it(path):
    WRITERS["xpt 5"](pd.DataFrame({"UNIT": ["xmol"]}), path)
    path.write_bytes(path.read_bytes().replace(b"xmol", b"\xb5mol"))
    with pytest.raises(ValueError, match="encoding="):
        read_table(path)
    assert read_table(path, encoding="cp1252")["UNIT"][0] == "µmol"


def test_arguments_for_a_layout_are_refused(path):
    pyreadstat.write_sav(TABLE, path)
    with pytest.raises(ValueError, match="SPSS file, to which header= does not apply"):
        read_table(path, header=1)
    assert list(read_table(path, names=["a", "b", "c"])) == ["a", "b", "c"]


def test_parquet_keeps_its_index_and_attached_events(path):
    events = pd.DataFrame({"ID": ["007"], "hour": [-1], "sodium": [140]})
    table = attach_events(TABLE, events, on="ID", time="hour", time_unit="h").set_index("ID")
    table.to_parquet(path)
    assert_frame_equal(read_table(path), table)


@pytest.mark.parametrize("pack", PACKERS)
def test_compressed_text_reads_as_the_text_does(path, pack):
    path.write_bytes(pack(TABLE.to_csv(index=False, sep=";", decimal=",").encode("utf-16")))
    assert_frame_equal(read_table(path), TABLE)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="cut short"):
        read_table(path)


def test_a_zip_archive_must_hold_one_file(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("export/ward.csv", TABLE.to_csv(index=False))
        archive.writestr("__MACOSX/export/._ward.csv", "")
    assert_frame_equal(read_table(path), TABLE)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", "")
    with pytest.raises(ValueError, match="archive of 2 files"):
        read_table(path)


@pytest.mark.parametrize("pack", PACKERS)
def test_a_file_that_unpacks_out_of_all_proportion_is_refused(path, pack, monkeypatch):
    monkeypatch.setattr(_files, "BYTES_AT_ANY_RATIO", 1000)
    path.write_bytes(pack(b"0" * 500_000))
    with pytest.raises(ValueError, match="limit of 250 times"):
        read_table(path)


def test_the_items_in_parquets_lists_count_towards_its_limit(path, monkeypatch):
    pq.write_table(pa.table({"readings": [list(range(9))]}), path)
    monkeypatch.setattr(_parquet, "MAX_TYPED_CELLS", 5)
    with pytest.raises(ValueError, match="9 items in lists"):
        read_table(path)


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [
        ("é      \x06accent".encode(), b"\xe9x      \x06accent"),  # a code in another encoding
        (b"\4\0\0\0\1\0\0\0\1\0\0\0", b"\4\0\0\0\1\0\0\0\x7f\0\0\0"),  # labels for no variable
    ],
)
def test_spss_codes_that_would_crash_the_reader_are_refused(path, sound, damaged):
    labels = {"sex": {1: "male"}, "kind": {"é": "accent"}}
    table = pd.DataFrame({"sex": [1.0], "kind": ["é"]})
    pyreadstat.write_sav(table, path, column_labels=["Sex", "Kind"], note="x", variable_value_labels=labels)
    assert read_codebook(path)["kind"].codes == (("é", "accent"),)
    assert sound in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(sound, damaged))
    with pytest.raises(ValueError, match="Can't read"):
        read_table(path)


def test_typed_files_past_their_limits_are_refused(path, monkeypatch):
    pq.write_table(pa.table({"note": ["x" * 1000] * 1000}), path)
    monkeypatch.setattr(_parquet, "MAX_BYTES", 100_000)
    with pytest.raises(ValueError, match="1,000,000 bytes once unpacked"):
        read_table(path)
    for module, kind in [(_parquet, "parquet"), (_loading, "sav"), (_loading, "xpt 5")]:
        WRITERS[kind](TABLE, path)
        monkeypatch.setattr(module, "MAX_TYPED_CELLS", 5)
        with pytest.raises(ValueError, match="the limit is 5"):
            read_table(path)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
@pytest.mark.parametrize(
    ("description", "labels", "keeps_points"),
    [
        ("ECOG at baseline", ["Fully active", "Light work only", "Up over 50% of the day"], True),
        ("ECOG at baseline", ["Good", "Fair", "Poor"], False),
        ("ECOG at baseline", ["Grade 0 or 1", "Grade 2", "Grade 3 or 4"], False),
        ("ECOG group", ["Fully active", "Some limits", "In bed"], False),
    ],
)
def test_a_known_score_keeps_its_points_but_its_groups_do_not(path, write, description, labels, keeps_points):
    stored = pd.DataFrame({"v1": [0, 1, 2]})
    write(stored, path, column_labels=[description], variable_value_labels={"v1": dict(enumerate(labels))})
    assert read_table(path)["v1"].tolist() == ([0, 1, 2] if keeps_points else labels)


def test_a_sas_catalog_labels_formats_of_any_width_or_case(tmp_path):
    for name in ("ward.sas7bdat", "formats.sas7bcat"):  # made-up rows, written by ReadStat
        packed = Path(__file__).with_name(f"{name}.gz")
        (tmp_path / name).write_bytes(gzip.decompress(packed.read_bytes()))
    table = read_table(tmp_path / "ward.sas7bdat")  # whose formats are YESNO, YESNO3 and yesno
    assert table.iloc[0].tolist() == ["yes", "no", "yes"]
    assert table["smk"].isna().tolist() == [False, False, True]
