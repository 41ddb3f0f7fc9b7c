"""Number formats, formulas and merged cells, in each kind of workbook."""

import io
import re
import struct
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skmedtx import read_table
from skmedtx.io import read_codebook

SHOWN = {"ward": ["A", "A", "B"], "ef": [45, 55.5, 0.6]}
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def record(kind, layout="", *values, tail=b""):
    data = struct.pack(f"<{layout}", *values) + tail
    number = bytes([kind]) if kind < 128 else bytes([kind % 128 + 128, kind // 128])
    return number + bytes([len(data)]) + data


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def links(**targets):
    rows = (f'<Relationship Id="{k}" Type="{OFFICE}/{k}" Target="{v}"/>' for k, v in targets.items())
    return f'<Relationships xmlns="{PACKAGE}/relationships">{"".join(rows)}</Relationships>'


def write_xlsb(path, merge=None):
    cells = record(129) + record(148, "4I", 0, 3, 0, 1) + record(145)
    for row, (ward, ef, style) in enumerate(
        [("ward", "ef", 0), ("A", 0.45, 1), ("", 0.555, 2), ("B", 0.6, 3)]
    ):
        cells += record(0, "IIH3xI", row, 0, 300, 0)
        cells += record(6, "II", 0, 0, tail=wide(ward)) if ward else b""
        cells += record(5, "IId", 1, style, ef) if row else record(6, "II", 1, 0, tail=wide(ef))
    cells += record(146) + record(177, "I", 1) + (merge or record(176, "4I", 1, 2, 0, 0)) + record(178)
    styles = record(278) + record(615, "I", 2)
    styles += (
        record(44, "H", 164, tail=wide("0.0%")) + record(44, "H", 165, tail=wide('0.0"%"')) + record(616)
    )
    styles += record(626, "I", 1) + record(47, "HH12x", 0xFFFF, 0) + record(627) + record(617, "I", 4)
    styles += b"".join(record(47, "HH10xH", 0, shown_as, 1) for shown_as in (0, 9, 164, 165))
    book = record(131) + record(143) + record(156, "II", 0, 1, tail=wide("worksheet") + wide("Ward"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", links(officeDocument="xl/workbook.bin"))
        archive.writestr("xl/workbook.bin", book + record(144) + record(157, "26x") + record(132))
        archive.writestr(
            "xl/_rels/workbook.bin.rels", links(worksheet="worksheets/s.bin", styles="styles.bin")
        )
        archive.writestr("xl/styles.bin", styles + record(618) + record(279))
        archive.writestr("xl/worksheets/s.bin", cells + record(130))
        archive.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{PACKAGE}/content-types"><Default Extension="bin" '
            'ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>',
        )


def test_an_xlsb_file_gives_percentages_and_merged_cells_as_shown(tmp_path):
    write_xlsb(tmp_path / "ward.xlsb")
    assert read_table(tmp_path / "ward.xlsb").to_dict("list") == SHOWN


def test_an_xlsb_file_with_a_damaged_record_is_refused(tmp_path):
    write_xlsb(tmp_path / "ward.xlsb", merge=record(176, "I", 1))
    with pytest.raises(ValueError, match="damaged"):
        read_table(tmp_path / "ward.xlsb")


def test_an_xls_file_gives_percentages_bands_and_merged_cells_as_shown():
    table = read_table(Path(__file__).with_name("ward.xls"))  # made-up rows, saved by LibreOffice
    assert list(table) == ["id", "ward", "Mother: age", "Mother: gout", "ef"]
    assert table[["ward", "ef"]].to_dict("list") == {"ward": ["A", "A", "B"], "ef": [45, 55.5, 60]}


def saved(rows, formats=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell, shown_as in (formats or {}).items():
        book.active[cell].number_format = shown_as
    book.save(content)
    return content.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("workbooks") / "ward"

    def read(content, edit=bytes, reader=read_table, **options):
        """Read a workbook, once the part that holds its cells has been edited."""
        with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(path, "w") as edited:
            for name in archive.namelist():
                holds_cells = "worksheets/" in name or name == "content.xml"
                edited.writestr(name, edit(archive.read(name)) if holds_cells else archive.read(name))
        return reader(path, **options)

    return read


@pytest.mark.parametrize(
    ("stored", "shown_as", "expected"),
    [
        (1.234, '0.0" kg"', "1.234 kg"),
        (7, r"[Red]General\ \l\b;-0", "7 lb"),
        (0.5, '"<"0.0', "<0.5"),
        (7, "000", "007"),
        (1234, '"P"00-0000', "P00-1234"),
        (1234, "000", 1234),
        (7.5, "000", 7.5),
        (7, '0.00" €"', 7),
        (7000, '0," kg"', 7000),
        (7, '[<5]0" g";0" kg"', 7),
        (1234, "#,##0.00_)", 1234),
    ],
)
def test_a_number_is_read_with_what_its_format_says(read, stored, shown_as, expected):
    assert read(saved([["id", "a"], [1, stored]], {"B2": shown_as}))["a"].tolist() == [expected]


def test_a_format_that_repeats_the_labels_unit_leaves_numbers(read):
    content = saved(
        [["id", "Weight (kg)", "Weight (lb)"], [1, 70, 70]], dict.fromkeys(["B2", "C2"], '0" kg"')
    )
    assert read(content).to_numpy().tolist() == [[1, 70, "70 kg"]]


def test_cells_that_state_no_position_keep_their_formats(read):
    content = saved([["n", "id"], [1, 7], [2, 8]], {"B3": "000"})
    assert read(content, lambda xml: re.sub(rb' r="\w+"', b"", xml))["id"].tolist() == ["7", "008"]


ODS = Path(__file__).with_name("formats.ods").read_bytes()  # made-up rows, saved by LibreOffice


def test_a_stray_cell_is_refused_before_the_grid_is_made_but_a_stray_format_is_not(read, monkeypatch):
    book = openpyxl.load_workbook(io.BytesIO(saved([["id", "age"], [1, 50]])))
    book.active["CH1048576"].number_format = "0.0"
    book.save(formatted := io.BytesIO())
    assert read(formatted.getvalue()).shape == (1, 2)
    book.active["CH1048576"] = 1
    book.save(filled := io.BytesIO())
    monkeypatch.setattr("python_calamine.CalamineWorkbook.get_sheet_by_name", None)
    with pytest.raises(ValueError, match="90,177,536 cells is nearly empty"):
        read(filled.getvalue())


def test_an_ods_file_gives_units_zeros_and_results(read):
    assert read(ODS).iloc[0, :6].tolist() == ["007", "71.5 kg", 45, "<0.5", 143, "P12-3457"]


FORMULAS = saved([["name", "label"], ["a", 70], ["b", "=B2*2"]])


@pytest.mark.parametrize("reader", [read_table, read_codebook])
@pytest.mark.parametrize("result", [b"", b"<v/>", b"<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_refused(read, reader, result):
    with pytest.raises(ValueError, match="1 of its formulas were never calculated, the first in row 3"):
        read(FORMULAS, lambda xml: re.sub(rb"<v ?/>|<v></v>", result, xml), reader)


def test_so_is_one_in_an_ods_file(read):
    with pytest.raises(ValueError, match="never calculated"):
        read(ODS, lambda xml: re.sub(rb'(formula="[^"]*").*?</text:p>', rb"\1>", xml))


def test_a_calculated_formula_gives_its_result_and_one_in_the_footer_needs_none(read):
    assert read(FORMULAS, lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>140</v>", xml))["label"][1] == 140
    assert len(read(FORMULAS, lambda xml: xml.replace(b'"B3"', b'"B3" t="str"'))) == 2
    assert len(read(FORMULAS, footer=1)) == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.sampled_from([ODS, FORMULAS]), st.floats(0, 1), st.integers(0, 30), st.sampled_from([b"", b"9", b"<"])
)
@settings(max_examples=60)
def test_a_damaged_sheet_gives_a_table_or_a_plain_error(read, content, place, length, inserted):
    def damage(xml):
        start = int(place * len(xml))
        return xml[:start] + inserted + xml[start + length :]

    try:
        outcome = len(read(content, damage)) > 0
    except ValueError as error:
        outcome = str(error).startswith("Can't read")
    assert outcome
