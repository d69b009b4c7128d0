"""An answer that is a table, with a cell of every kind, for the tests of each output."""

from hoptrail.answering.answer import Alternative, Answer

MARKUP = "<img src=x onerror=alert(1)>"
COLUMNS = ("country", "debt", "founded", "sum of total")
CELLS = (
    ({"id": "c1", "name": "Peru"}, "-1,200", "28/07/1821", 9.5),
    ({"id": "c2", "name": "=1+1"}, "900", "01/01/1900", None),
    ({"id": "c3", "name": MARKUP}, None, None, -0.1 - 0.2),
    (None, "80", "02/03/1776", 100.0),
)
SALES = Answer(
    id="q1",
    question="Revenue per country",
    status="answered",
    confidence=0.9,
    answers=tuple(row[0] for row in CELLS[:3]),
    columns=COLUMNS,
    rows=(
        rows := tuple(
            tuple(cell if isinstance(cell, dict | None) else {"value": cell} for cell in row)
            for row in CELLS
        )
    ),
    column_kinds=("text", "number", "date", "number"),
    numeric=(
        None,
        (-1200.0, 900.0, None, 80.0),
        (-4684003200.0, -2208988800.0, None, -6116774400.0),
        tuple(row[3] for row in CELLS),
    ),
    notes=("1 cell is empty after a division by zero",),
    readings=({"mention": "Pery", "read_as": "Peru", "id": "c1", "how": "respelled"},),
    plan=("every Invoice", "group by country", "column sum of total"),
    sparql="SELECT ?country",
    sql='SELECT "country"\nFROM "invoice"',
    complete=False,
    alternatives=(Alternative(0.1, (), 7, ("every Invoice",), "SELECT ?x", COLUMNS, rows),),
)
