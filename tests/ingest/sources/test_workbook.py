import io
import zipfile

import pytest
from ingest.reading import read, workbook, zipped
from ingest.staged_files import stage_file, staged_rows

from hoptrail.ingest.sources.workbook.formats import shown_text


def merged_table(staging, rows, *ranges):
    def edit(book):
        for cells in ranges:
            book["a"].merge_cells(cells)

    table = stage_file(staging, "a.xlsx", workbook({"a": rows}, edit))
    return [tuple(column.name for column in table.columns), *staged_rows(staging, table)]


def test_a_merged_cell_fills_its_rows_and_columns_but_a_title_or_total_does_not(staging):
    rows = [
        ["Our staff"],
        ["team", "name", "may", "june"],
        ["Sales", "Ann", 1, 2],
        [None, "Bo", 3],
        ["Legal", "Cy"],
        ["Total", None, 4, 5],
    ]
    assert merged_table(staging, rows, "A1:D1", "A3:A4", "C4:D5", "A6:B6") == [
        ("team", "name", "may", "june"),
        ("Sales", "Ann", "1", "2"),
        ("Sales", "Bo", "3", "3"),
        ("Legal", "Cy", "3", "3"),
    ]


def test_a_header_of_two_rows_keeps_the_groups_that_tell_its_headings_apart(staging):
    rows = [
        ["name", "Address", None, "Q1", None, "Q2", None],
        [None, "city", "street", "sales", "cost", "sales", "cost"],
        ["Ann", "Oslo", "Elm", 1, 2, 3, 4],
    ]
    assert merged_table(staging, rows, "A1:A2", "B1:C1", "D1:E1", "F1:G1") == [
        ("name", "city", "street", "Q1 sales", "Q1 cost", "Q2 sales", "Q2 cost"),
        ("Ann", "Oslo", "Elm", "1", "2", "3", "4"),
    ]


def test_a_merged_heading_over_data_heads_each_column_that_has_cells(staging):
    rows = [["name", None, "speaks", None], ["Ann", None, "Welsh", "French"]]
    assert merged_table(staging, [["id", *rows[0]], [1, *rows[1]]], "B1:C1", "B2:C2", "D1:E1") == [
        ("id", "name", "", "speaks", "speaks"),
        ("1", "Ann", None, "Welsh", "French"),
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.07, "0%", "7%"),
        (-0.12345, "0.0%;[Red](0.0%)", "-12.345%"),
        (0, '0%;-0%;"-"', "0%"),
        (5, '0"%"', "5"),
        (5, r"0\%", "5"),
        (1234, "00000", "01234"),
        (12345678, r"00000\-0000", "01234-5678"),
        (5550100, r"[<=9999999]###\-####;\(###\)\ ###\-####", "555-0100"),
        (4255550100, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(425) 555-0100"),
        (42, '"INV-"0000', "INV-0042"),
        (123456, "000", "123456"),
        (0, '"Yes";;"No"', "No"),
        (0, '#,##0;-#,##0;"nil"', "0"),
        (1234567, '#,##0,"K"', "1234567"),
        (1234567, r"#\ ###\ ##0", "1234567"),
        (-1.255, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "-1.255"),
        (0.1 + 0.2, "General", "0.3"),
        (3, ";;;", "3"),
    ],
)
def test_a_number_format_counts_where_it_changes_the_meaning(value, number_format, text):
    assert shown_text(value, number_format) == text


def test_a_percentage_is_the_same_from_a_sheet_and_from_its_csv(tmp_path):
    def edit(book):
        book["a"]["B2"].number_format = book["a"]["B3"].number_format = "0.0%"

    content = workbook({"a": [["name", "bonus"], ["Ann", 0.05], ["Bo", 0.01234]]}, edit)
    got = read(tmp_path, {"a.xlsx": content}, decimal="comma")
    saved = read(tmp_path, {"a.csv": "name,bonus\nAnn,5%\nBo,1.234%\n"})
    assert {("Ann", "bonus", 5), ("Bo", "bonus", 1.234)} <= got.facts
    assert got.literals == saved.literals


def test_escapes_are_decoded_once_in_shared_and_inline_strings(staging):
    escaped = "a_x000D_b_x0009__xD83D__xDE00_ _x005F_x000D_"
    source = zipfile.ZipFile(io.BytesIO(workbook({"a": [["id", "name"], [1, "x"], [2, "y"]]})))
    files = {name: source.read(name).decode() for name in source.namelist()}
    files["xl/sharedStrings.xml"] = (
        '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        f"<si><r><t>{escaped[:8]}</t></r><r><t>{escaped[8:]}</t></r><rPh><t>x</t></rPh></si></sst>"
    )
    files["[Content_Types].xml"] = files["[Content_Types].xml"].replace(
        "</Types>",
        '<Override PartName="/xl/sharedStrings.xml" ContentType="application/vnd.openxmlformats-'
        'officedocument.spreadsheetml.sharedStrings+xml"/></Types>',
    )
    inline = '<c t="inlineStr"><is><t>{}</t></is></c>'
    files["xl/worksheets/sheet1.xml"] = (
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
        f"<row>{inline.format('id')}{inline.format('name')}</row>"
        f'<row><c t="s"><v>0</v></c>{inline.format(escaped)}</row></sheetData></worksheet>'
    )
    table = stage_file(staging, "a.xlsx", zipped(files))
    assert staged_rows(staging, table) == [("a\rb\t😀 _x000D_",) * 2]
