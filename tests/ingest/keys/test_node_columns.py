import pytest
from ingest.keys.guessed import joined, stage

from hoptrail.ingest.keys.node_columns import choose_node_columns


def chosen(staging, text, ends=None, **options):
    columns = choose_node_columns(staging, stage(staging, "films", text, **options), ends)
    key, type = (column and column.name for column in (columns.key, columns.type))
    return key, joined(columns.names), type, columns.key_is_stated


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("kind,id,name / Film,n1,Heat / Film,n1,Heat", ("id", "name", "kind", True)),
        ("year,film_no,title / 1995,1,Heat / 2009,2,Up", ("film_no", "title", None, False)),
        ("title,year / Heat,1986 / Heat,1995", ("title", "title", None, False)),
        ("year,film / 1995,Heat / 2009,Up", ("film", "film", None, False)),
        ("item,itemLabel / http://e/1,Heat / http://e/2,Up", ("item", "itemLabel", None, False)),
        ("first_name,surname,title / Ann,Lee,Dr", (None, "first_name+surname", None, False)),
        ("name,label / Heat,Film / Up,Film", ("name", "name", "label", False)),
        ("year,type / 1995,1 / 2009,2", (None, "", None, False)),
    ],
)
def test_a_node_tables_columns_are_told_by_their_headings(staging, text, expected):
    assert chosen(staging, text) == expected


def test_the_column_that_edges_refer_to_is_the_key(staging):
    text, ends = "title,tag / Heat,f1 / Up,f2", "SELECT unnest(['f1', 'f2', 'p1'])"
    assert chosen(staging, text, ends) == ("tag", "title", None, False)


def test_options_choose_the_columns(staging):
    text = "id,name,a,b,c / 1,Heat,x,y,z"
    assert chosen(staging, text, id="a", name="b", type=5) == ("a", "b", "c", True)


def test_an_unclear_name_column_is_warned_of(staging):
    table = stage(staging, "films", "year,star,plot / 1995,Al,A heist / 2009,Ed,A flight")
    [warning] = choose_node_columns(staging, table).warnings
    assert "rows are named by the column 'star'" in warning
