import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st

from skmedtx import read_notes
from skmedtx.exceptions import DataWarning, DoubtWarning


def word_text(folder, xml):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    document.save(folder / "note.docx")
    return read_notes(folder)["note.docx"]


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_a_folder_gives_texts_by_file_name(tmp_path):
    (tmp_path / "2021").mkdir()
    (tmp_path / "2021" / "a.TXT").write_bytes("ღვიძლი \r\nნორმა\r\n\r\n".encode("utf-16"))
    (tmp_path / "a.txt").write_bytes("37.5 °C\rwell".encode("utf-8-sig"))
    for litter in (".DS_Store", "~$a.docx", "Thumbs.db"):
        (tmp_path / litter).write_bytes(b"\0")
    (tmp_path / "2021" / "loop").symlink_to(tmp_path)
    assert read_notes(tmp_path).to_dict() == {"2021/a.TXT": "ღვიძლი\nნორმა", "a.txt": "37.5 °C\nwell"}
    assert read_notes(tmp_path / "a.txt").index.tolist() == ["a.txt"]


def test_word_tables_and_page_headers_are_read_in_order(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Radiology"
    document.sections[0].footer.paragraphs[0].text = "Signed"
    document.add_paragraph("Before")
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Vitals"
    table.cell(1, 0).text, table.cell(1, 1).text = "Pulse", "72"
    document.add_paragraph("After")
    document.save(tmp_path / "a.docx")
    assert read_notes(tmp_path)["a.docx"] == "Radiology\nBefore\nVitals\nPulse\t72\nAfter\nSigned"


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (f"<w:ins>{run('No ')}</w:ins><w:del>{run('Mild ')}</w:del>{run('fever')}", "No fever"),
        (run("High ", "<w:strike/>") + run("fever", '<w:strike w:val="0"/>'), "fever"),
        (f"{run('Pulse ')}<w:sdt><w:sdtContent>{run('72')}</w:sdtContent></w:sdt>", "Pulse 72"),
        (f"{run('BP')}<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>{run('Type here')}</w:sdt>", "BP"),
        (run("7 x10") + run("9", '<w:vertAlign w:val="superscript"/>') + run("/L"), "7 x10⁹/L"),
        (run("50 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "50 µg"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("5"), "≥5"),
        ("<w:r><w:checkBox><w:checked/></w:checkBox></w:r>" + run(" smoker"), "☒ smoker"),
        (
            '<w:r><w:ddList><w:result w:val="1"/><w:listEntry w:val="yes"/><w:listEntry w:val="no"/>'
            "</w:ddList></w:r>",
            "no",
        ),
        (run("Secret ", "<w:vanish/>") + run("a") + "<w:r><w:tab/></w:r>" + run("b"), "a\tb"),
        (run("\uf06d", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "µg"),
        (
            '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>',
            "☑☐",
        ),
        ("<w:r><w:checkBox><w:default/></w:checkBox><w:checkBox/></w:r>", "☒☐"),
        (f"{run('a')}<w:r><w:txbxContent><w:p>{run('box')}</w:p></w:txbxContent></w:r>", "a\nbox"),
    ],
)
def test_word_text_is_what_a_reader_sees(tmp_path, xml, text):
    assert word_text(tmp_path, xml) == text


def test_every_unreadable_file_is_named_with_its_cause(tmp_path):
    causes = {
        "old.doc": "old Word",
        "scan.pdf": "neither",
        "cut.docx": "damaged",
        "sheet.docx": "not a Word",
        "blank.txt": "no text",
        "huge.txt": "limit",
    }
    for name in [*causes, "good.txt"]:
        (tmp_path / name).write_text("" if name == "blank.txt" else "secret")
    with zipfile.ZipFile(tmp_path / "sheet.docx", "w") as archive:
        archive.writestr("other", "secret")
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(100_000_001)
    with pytest.raises(ValueError, match="6 of the files") as error:
        read_notes(tmp_path)
    lines = dict(line.strip().split(": ", 1) for line in str(error.value).splitlines()[1:-1])
    assert all(cause in lines[name] for name, cause in causes.items())
    assert "secret" not in str(error.value)
    with pytest.warns(DataWarning, match="old.doc"):
        assert read_notes(tmp_path, on_unreadable="warn").to_dict() == {"good.txt": "secret"}


def test_other_formats_in_disguise_are_refused(tmp_path):
    with pytest.raises(ValueError, match="embeds a document"):
        word_text(tmp_path, run("Part") + "<w:altChunk/>")
    (tmp_path / "a.txt").write_text("{\\rtf1 No fever.}")
    with pytest.raises(ValueError, match="RTF or PDF"):
        read_notes(tmp_path / "a.txt")


def test_a_header_that_pages_share_is_read_once(tmp_path):
    document = docx.Document()
    section = document.sections[0]
    section.header.paragraphs[0].text = section.first_page_header.paragraphs[0].text = "Radiology"
    document.save(tmp_path / "a.docx")
    assert read_notes(tmp_path)["a.docx"] == "Radiology"


def test_a_guessed_code_page_is_named(tmp_path):
    (tmp_path / "a.txt").write_bytes("Temp 37.5 °C, 50 µg".encode("cp1252"))
    with pytest.warns(DoubtWarning, match="a.txt: cp1252"):
        assert read_notes(tmp_path).tolist() == ["Temp 37.5 °C, 50 µg"]


def test_no_records_is_an_error(tmp_path):
    with pytest.raises(ValueError, match="holds no"):
        read_notes(tmp_path)
    with pytest.raises(FileNotFoundError):
        read_notes(tmp_path / "absent")


@given(
    lines=st.lists(st.text("abc 12°µéღვ<&", max_size=20).map("x{}x".format), min_size=1, max_size=4),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
@settings(max_examples=8)
def test_text_and_word_files_read_back_alike(tmp_path, lines, encoding, end):
    (tmp_path / "a.txt").write_bytes(end.join(lines).encode(encoding))
    document = docx.Document()
    for line in lines:
        document.add_paragraph(line)
    document.save(tmp_path / "a.docx")
    assert read_notes(tmp_path).tolist() == ["\n".join(lines)] * 2


def test_no_break_spaces_are_plain_ones(tmp_path):
    (tmp_path / "a.txt").write_text("Dose 5\xa0mg", "utf-8")
    assert read_notes(tmp_path).tolist() == ["Dose 5 mg"]


def test_boxes_nested_too_deeply_are_named(tmp_path):
    with pytest.raises(ValueError, match="nested too deeply"):
        word_text(tmp_path, "<w:sdt>" * 250 + run("x") + "</w:sdt>" * 250)
