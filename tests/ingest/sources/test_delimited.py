import gzip

import pytest
from graph.imported import import_files, names, triples
from ingest.reading import read

from hoptrail.errors import InputError
from hoptrail.graph.terms import Literal, Node

FILMS = {("Amélie", "directed_by", "Jeunet, J.-P."), ("Amélie", "year", Literal("2001"))}
BARS = "Amélie|directed_by|Jeunet, J.-P.\nAmélie|year|2001\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", BARS),
        ("a.txt", BARS + BARS),
        ("a.txt.gz", gzip.compress(BARS.encode())),
        ("a.tsv", "\ufeffHead\tRelation\tTail\r\n" + BARS.replace("|", "\t").replace("\n", "\r\n")),
        ("a", BARS.replace("|", " | ").replace("\n", "\r\r")),
        ("a.txt", '"Amélie"|"directed_by"|"Jeunet, J.-P."\n"Amélie"|"year"|2001'),
        ("a.csv", 'Amélie, directed_by, "Jeunet, J.-P.",\n,,,\nAmélie,year,2001,'),
        ("a.csv", 'source,target,type\nAmélie,"Jeunet, J.-P.",directed_by\nAmélie,2001,year\n'),
    ],
)
def test_the_same_triples_are_read_however_they_were_saved(tmp_path, name, content):
    graph = import_files(tmp_path, {name: content})
    assert triples(graph) == FILMS
    assert graph.schema.triples == 2


def test_quotes_are_text_between_bars_and_ids_are_names(tmp_path):
    graph = import_files(tmp_path, {"a.txt": '"Weird Al|plays|12" single\nJames_Bond|code|007\n'})
    assert names(graph) == {id: id for id in ('"Weird Al', '12" single', "James_Bond", "007")}


def test_objects_are_values_when_most_parse_and_few_are_subjects(tmp_path):
    heights = "".join(f"a|height|{value}\n" for value in (1, 2, 3, 4, "unknown"))
    graph = import_files(tmp_path, {"a.txt": heights + "a|tag|1984\na|tag|war\n7|next|8\n8|next|7"})
    assert {
        ("a", "height", Literal("unknown")),
        ("a", "tag", "1984"),
        ("7", "next", "8"),
    } <= triples(graph)


def test_types_and_subclasses_are_known_by_their_relations(tmp_path):
    text = "Lima|Is_A|City\nOslo|instance of|City\nCity|subclass_of|Place\nLima|TYPE|3\n"
    schema = import_files(tmp_path, {"a.txt": text}).schema
    assert schema.type_relations == ("Is_A", "instance of")
    assert schema.subclass_relations == ("subclass_of",)
    assert schema.types == (Node("City"), Node("Place"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", r"a\.csv: it is empty"),
        ("a.csv", "subject,relation,object\n", "holds no triples"),
        ("a.csv", 'a,r,"b\nc"\nc,r,Paris, Texas\n', r"line 3: .* found 4\.\n.* needs quotes"),
        ("a.txt", "a|r|b\n\nc|r\n", "line 3: expected 3 columns .* found 2"),
        ("a.csv", "a,r,b\nc,,d\n", "line 2: the relation is empty"),
        ("a.csv", 'a,r,b\nc,r,"d\ne,r,f\n', "line 2: .*\nClose every quoted value"),
        ("a.txt", "just some words\n", "line 1: .* tabs or bars"),
        ("a.txt", BARS.encode() + b"Zo\xeb|r|b\n", "line 3: this is not UTF-8"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary data"),
        ("a.txt.gz", gzip.compress(BARS.encode())[:-12], "cut short"),
        ("a.xlsx", "PK", "not what its suffix says"),
        ("a.ods", "PK", r"\.ods files are not supported.\nSave it as .xlsx"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        import_files(tmp_path, {name: content})


@pytest.mark.parametrize("mark", "\t|;")
def test_commas_in_every_name_are_not_the_delimiter(tmp_path, mark):
    rows = [("Lee, Ann", "knows", "Wu, Bo"), ("Wu, Bo", "knows", "Ng, Cy")]
    text = "".join(mark.join(row) + "\n" for row in rows)
    assert triples(import_files(tmp_path, {"a.txt": text})) == set(rows)


def test_a_cell_may_be_longer_than_the_sniffers_limit(tmp_path):
    long = "x " * 100_000 + "y"
    graph = import_files(tmp_path, {"a.csv": f'a,r,b\nc,r,"{long}"\nd,r,"{long}"\n'})
    assert triples(graph) == {("a", "r", "b"), ("c", "r", long), ("d", "r", long)}


@pytest.mark.parametrize("skip", [False, True])
def test_a_quoted_cell_past_the_limit_of_lines_is_refused_by_that_limit(tmp_path, skip):
    text = 'id,note\n1,"' + "x\n" * 10_500 + '"\n2,y\n'
    with pytest.raises(InputError, match=r"line 2: .* line 10502, and the limit is 10,000 lines"):
        read(tmp_path, {"a.csv": text}, skip_broken=skip)


def test_a_quote_that_never_closes_breaks_only_its_own_line(tmp_path):
    text = 'a,r,"b\n' + "c,r,d\n" * 10_500 + 'e,r,"f"\n'
    got = read(tmp_path, {"a.csv": text}, skip_broken=True)
    assert got.facts == {("c", "r", "d"), ("e", "r", "f")}


def test_another_quote_may_enclose_cells(tmp_path):
    got = read(tmp_path, {"a.csv": "a,r,'b, ''c'''\nd,r,\"e\n"}, quote="'")
    assert got.facts == {("a", "r", "b, 'c'"), ("d", "r", '"e')}
