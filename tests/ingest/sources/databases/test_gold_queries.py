"""Gold SQL on a server. These tests are here because the servers' fixtures are."""

import pytest
from ingest.sources.databases.servers import PASSWORD

from hoptrail.errors import InputError
from hoptrail.ingest.importing import import_graph
from hoptrail.plans.queries.sparql.errors import RefusedQuery
from hoptrail.plans.queries.sql.running import Database
from hoptrail.questions.queries import read_query
from hoptrail.questions.record import Question


def test_gold_sql_runs_on_the_server_that_was_imported(server, tmp_path, monkeypatch):
    name = server.create(
        "CREATE TABLE tea(id int PRIMARY KEY, name varchar(20), price decimal(5, 2), since date)",
        "INSERT INTO tea VALUES (1, 'Assam', 2.50, '2020-01-31'), (2, 'Bai :x', 4, '2021-02-01')",
    )
    graph = import_graph([server.url(name)], tmp_path / "graph")
    sql = "SELECT name, price, since FROM tea WHERE name LIKE '%a%' ORDER BY price DESC"
    for variable in ("PGPASSWORD", "MYSQL_PWD"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(InputError, match=r"(?s)refused the user or the password.*PGPASSWORD"):
        read_query(graph, None, Question("1", "?", sql=sql))

    for variable in ("PGPASSWORD", "MYSQL_PWD"):
        monkeypatch.setenv(variable, PASSWORD)
    question, plan, _, _ = read_query(graph, None, Question("1", "?", sql=sql))
    assert question.rows == (("Bai :x", 4, "2021-02-01"), ("Assam", 2.5, "2020-01-31"))
    assert question.ordered
    assert plan is not None

    database = Database.of(graph)
    with pytest.raises(RefusedQuery, match="calls own_function"):
        database.run("SELECT own_function(1)")
    with pytest.raises(RefusedQuery, match="lock"):
        database.run("SELECT * FROM tea FOR UPDATE")
    with pytest.raises(InputError, match=r"more than 0\.1 seconds"):
        sources = ", ".join(f"(SELECT id FROM tea UNION SELECT 3) t{n}" for n in range(20))
        database.run(f"SELECT count(*) FROM {sources}", seconds=0.1)
