import pytest
from ingest.reading import read, workbook

from hoptrail.errors import InputError

PAIRS = [("1", "2"), ("1", "3"), ("2", "3")]
NAMED = [("Ann", "Bo"), ("Ann", "Cy"), ("Bo", "Cy")]


def lines(rows, mark=","):
    return "".join(mark.join(row) + "\n" for row in rows)


def edges(got, relation):
    return {(start, end) for start, own, end in got.facts if own == relation}


def weights(got):
    return {start: end for start, relation, end in got.facts if isinstance(end, float)}


@pytest.mark.parametrize(
    ("top", "pairs", "mark"),
    [
        ("author_id\tcoauthor_id\n", PAIRS, "\t"),
        ("author1,author2\n", NAMED, ","),
        ("user_a;user_b\n", PAIRS, ";"),
        ("follower,followee\n", PAIRS, ","),
        ("user_id,friend_id\n", PAIRS, ","),
        ("id1,id2\n", [("1", "2"), ("3", "4")], ","),
        ("actor,costar\n", NAMED, ","),
        ("", PAIRS, " "),
        ("", [("n1", "n2"), ("n3", "n4")], ","),
        ("# Directed graph: web, 2002\n# Nodes: 3 Edges: 3\n# FromNodeId\tToNodeId\n", PAIRS, "\t"),
        ("% sym unweighted\n% 3 3 3\n", PAIRS, " "),
        ("# who knows whom\n", NAMED, " "),
    ],
)
def test_two_columns_of_ids_are_edges(tmp_path, top, pairs, mark):
    got = read(tmp_path, {"knows.txt": top + lines(pairs, mark)})
    assert got.facts == {(start, "knows", end) for start, end in pairs}


@pytest.mark.parametrize(
    ("top", "pairs", "mark"),
    [
        ("author1,author2,papers\n", NAMED, ","),
        ("protein1 protein2 score\n", PAIRS, " "),
        ("#source,target,weight\n", PAIRS, ","),
        ("", NAMED, ","),
        ("", PAIRS, " "),
    ],
)
def test_a_number_after_two_ids_is_the_edges_weight(tmp_path, top, pairs, mark):
    rows = [(*pair, weight) for pair, weight in zip(pairs, "759", strict=True)]
    got = read(tmp_path, {"knows.txt": top + lines(rows, mark)})
    assert edges(got, "knows") == set(pairs)
    assert weights(got) == {f"_:{start}.knows.{end}": float(own) for start, end, own in rows}


def test_the_warning_about_a_weight_has_a_remedy_that_works(tmp_path):
    files = {"a.txt": "1 2 7\n2 3 7\n"}
    assert "relation = 2 or relation = 3" in read(tmp_path, files).warnings
    assert ("1", "7", "2") in read(tmp_path, files, relation=3).facts


def test_numbers_of_two_kinds_of_thing_are_kept_apart(tmp_path):
    files = {"saw.csv": "user_id,film_id\n1,1\n1,2\n"}
    got = read(tmp_path, files)
    assert edges(got, "saw") == {("user 1", "film 1"), ("user 1", "film 2")}
    assert 'subject = "user_id" and object = "film_id"' in got.warnings
    assert ("1", "saw", "2") in read(tmp_path, files, subject="user_id", object="film_id").facts


@pytest.mark.parametrize(
    "text",
    [
        "id,manager_id\n1,2\n2,3\n",
        "order_id,customer_id,total\n1,7,20\n2,7,35\n",
        "year,count\n2001,3\n2002,3\n",
        "#id,name\n1,Ann\n2,Bo\n",
        "country,capital\nPeru,Lima\nChad,Ndjamena\n",
        "name,Ann,age\nAnn,1,30\nBo,0,41\n",
    ],
)
def test_other_narrow_tables_still_have_a_node_in_each_row(tmp_path, text):
    got = read(tmp_path, {"things.csv": text})
    assert len(edges(got, "a")) == 2


def test_pairs_beside_another_table_are_its_junction_table(tmp_path):
    files = {
        "authors.csv": "author_id,name\n1,Ann\n2,Bo\n3,Cy\n",
        "coauthors.csv": "author_id,coauthor_id\n" + lines(PAIRS),
    }
    assert read(tmp_path, files).reading.facts.mapping.relational


CYCLE = {("Ann", "Bo"), ("Bo", "Cy"), ("Cy", "Ann")}


@pytest.mark.parametrize(
    "text",
    [
        ",Ann,Bo,Cy\nAnn,0,1,0\nBo,0,0,1\nCy,1,0,0\n",
        "name;Ann;Bo;Cy\nCy;1;;\nAnn;;1;\nBo;;;1\n",
        '"Ann","Bo","Cy"\n"Ann",0,1.0,0\n"Bo",0.0,NA,1\n"Cy",1,0,0\n',
        "WHO,ANN,BO,CY\nAnn,0,1,0\nBo,0,0,1\nCy,1,0,0\n",
        "From,To,,\nwho,Ann,Bo,Cy\nAnn,0,1,0\nBo,0,0,1\nCy,1,0,0\n",
        "Who likes whom\nfrom/to,Ann,Bo,Cy\nAnn,-,x,\nBo,,-,x\nCy,x,,-\n",
    ],
)
def test_an_adjacency_matrix_gives_edges_from_row_to_column(tmp_path, text):
    got = read(tmp_path, {"likes_matrix.csv": text})
    assert got.facts == {(start, "likes", end) for start, end in CYCLE}
    assert "adjacency matrix" in got.warnings


@pytest.mark.parametrize(
    "text",
    [
        ",Ann,Bo,Cy\nAnn,0,1,0\nBo,0,0,1\nCy,1,0,0\nTotal,1,1,1\n",
        ",Ann,Bo,Cy,Total\nAnn,0,1,0,1\nBo,0,0,1,1\nCy,1,0,0,1\n",
        ",Ann,Bo,Cy,Total\nAnn,0,1,0,1\nBo,0,0,1,1\nCy,1,0,0,1\nTotal,1,1,1,3\n",
    ],
    ids=["row", "column", "both"],
)
def test_the_totals_of_a_matrix_are_no_node(tmp_path, text):
    got = read(tmp_path, {"likes.csv": text})
    assert got.facts == {(start, "likes", end) for start, end in CYCLE}
    assert got.warnings.count("totals are left out") == 1
    kept = read(tmp_path, {"likes.csv": text}, totals=False)
    assert any("Total" in pair for pair in edges(kept, "likes"))


def test_a_matrix_may_be_weighted_symmetric_and_in_a_workbook(tmp_path):
    rows = [[None, "Oslo", "Lima"], ["Oslo", 0, 1.234], ["Lima", 1.234, 0]]
    got = read(tmp_path, {"a.xlsx": workbook({"Sheet1": rows})}, relation="road")
    assert (edges(got, "road"), got.warnings) == ({("Oslo", "Lima"), ("Lima", "Oslo")}, "")
    assert weights(got) == {"_:Oslo.road.Lima": 1.234, "_:Lima.road.Oslo": 1.234}


@pytest.mark.parametrize(
    "text", [",1,2,3\n1,0,1,0\n2,0,0,1\n3,0,0,0\n", "0,1,0,0\n0,0,1,0\n0,0,0,0\n0,0,0,0\n"]
)
def test_a_matrix_may_number_its_nodes_or_leave_them_unnamed(tmp_path, text):
    got = read(tmp_path, {"matrix.csv": text})
    assert got.facts == {("1", "linked to", "2"), ("2", "linked to", "3")}


def test_a_word_far_down_a_matrix_is_a_broken_line(tmp_path):
    nodes = [f"n{number}" for number in range(510)]
    rows = [("", *nodes), *((node, "1") for node in nodes[:-1]), (nodes[-1], "maybe")]
    with pytest.raises(InputError, match="line 511: expected a node and at most 510 numbers"):
        read(tmp_path, {"a.csv": lines(rows)})


def test_beside_plain_tables_a_doubtful_row_is_a_header_unless_it_names_their_rows(tmp_path):
    files = {
        "people.csv": "id,name\np1,Ann\n",
        "towns.csv": "id,name\nt1,Oslo\n",
        "kinds.csv": "Code,Meaning,Remark\nBK,Book,Fine\nCV,Resume,Fine\n",
        "rooms.csv": "building,room,floor\nMain,12,Top\n",
    }
    got = read(tmp_path, files)
    assert got.reading.facts.mapping.relational and "header" not in got.warnings
    assert ("p1", "visits", "t1") in read(tmp_path, files | {"a.csv": "Ann,visits,Oslo\n"}).facts
