import pytest
from ingest.reading import read

from hoptrail.errors import InputError
from hoptrail.ingest.staging.database import Staging

HEADER = "subject,relation,object,weight\n"


def many_relations(count):
    objects = ("n{}", "{}", "{}.25", "1.{:03}", "2020-01-02")
    rows = (f"s,r{n},{objects[n % 5].format(n)},{n}\n" for n in range(count))
    return {"a.csv": HEADER + "".join(rows) + 's,zip,10115,\ns,size,"2,5",\ns,born,24/08/2017,\n'}


def test_the_number_of_queries_does_not_grow_with_the_relations(tmp_path, monkeypatch):
    queries, run = [], Staging.run
    monkeypatch.setattr(Staging, "run", lambda *call: queries.append(call[1]) or run(*call))
    few = read(tmp_path, many_relations(100), decimal="point")
    counted = len(queries)
    many = read(tmp_path, many_relations(1000), decimal="point")
    assert len(queries) == 2 * counted
    assert few.facts < many.facts
    assert {
        *(("s", "r995", "n995"), ("s", "r996", 996), ("s", "r997", 997.25), ("s", "r998", 1.998)),
        *(("s", "zip", ("10115",)), ("s", "size", 2.5), ("_:s.r7.7.25", "r7.weight", 7)),
    } <= many.facts


def test_parallel_edges_have_a_mediator_each_also_after_a_skipped_line(tmp_path):
    files = {"a.csv": HEADER + "a,pays,b,1\n,pays,b,2\na,pays,b,3\nb,pays,a,\n"}
    with pytest.raises(InputError, match="line 3: the subject is empty"):
        read(tmp_path, files)
    got = read(tmp_path, files, skip_broken=True)
    assert {(start, end) for start, relation, end in got.facts if relation == "pays.weight"} == {
        ("_:a.pays.b", 1),
        ("_:a.pays.b.3", 3),
    }


def test_an_end_finds_its_row_as_a_float_or_by_its_name_in_any_case(tmp_path):
    files = {
        "nodes.csv": "id,name\n1,Ann\n2,Straße\n",
        "edges.csv": "source,relation,target\n1.0,visits,STRASSE\nann,visits,Rome\n",
    }
    assert {("1", "visits", "2"), ("1", "visits", "Rome")} <= read(tmp_path, files).facts
