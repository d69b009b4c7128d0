"""Importing a made-up shop from SQLite, CSV and Parquet, beside the same facts as N-Triples."""

import shutil
import sqlite3
from contextlib import closing

from importing import import_command, usage_figures
from measuring import apart

CELLS = 10_000_000
SOURCES = {"SQLite": "shop.sqlite", "CSV": "csv", "Parquet": "parquet"}

# Each table has ten columns: a column's name, its type, and its cell in row i, in DuckDB's SQL.
TABLES = {
    "customers": [
        ("customer_id", "INTEGER PRIMARY KEY", "i"),
        ("name", "TEXT", "word(i, 1, 3000) || ' ' || word(i, 2, 50000)"),
        ("email", "TEXT", "lower(word(i, 1, 3000)) || i || '@example.org'"),
        ("city", "TEXT", "word(i, 3, 2000)"),
        ("country", "TEXT", "word(i, 4, 50)"),
        ("postal_code", "TEXT", "lpad(pick(i, 5, 100000)::TEXT, 5, '0')"),
        ("born", "DATE", "DATE '1950-01-01' + pick(i, 6, 20000)"),
        ("segment", "TEXT", "word(i, 7, 5)"),
        ("credit", "INTEGER", "100 * pick(i, 8, 200)"),
        ("rating", "REAL", "pick(i, 9, 50) / 10"),
    ],
    "orders": [
        ("order_id", "INTEGER PRIMARY KEY", "i"),
        ("customer_id", "INTEGER REFERENCES customers", "1 + pick(i, 11, {customers})"),
        ("ordered", "DATE", "DATE '2015-01-01' + pick(i, 12, 3650)"),
        ("shipped", "DATE", "DATE '2015-01-05' + pick(i, 12, 3650)"),
        ("status", "TEXT", "word(i, 13, 6)"),
        ("product", "TEXT", "word(i, 14, 20000)"),
        ("quantity", "INTEGER", "1 + pick(i, 15, 20)"),
        ("price", "REAL", "pick(i, 16, 100000) / 100"),
        ("carrier", "TEXT", "word(i, 17, 12)"),
        ("weight", "INTEGER", "pick(i, 18, 30000)"),
    ],
}
MACROS = """
CREATE MACRO pick(i, salt, n) AS (hash(i * 20 + salt) % n)::INTEGER;
CREATE MACRO word(i, salt, n) AS
    'K' || translate(left(md5(salt || '/' || pick(i, salt, n)), 7), '0123456789', 'ioulmnrstv');
"""
IRI = "http://example.org/"
DATATYPES = {"INTEGER": "integer", "REAL": "decimal", "DATE": "date"}


def once(bench):
    folder = _shop(bench, CELLS, triples=True)
    sources = [folder / name for name in (*SOURCES.values(), "shop.nt")]
    *ours, theirs = _imports(bench, sources)
    return [
        figure
        for name, usage in zip(SOURCES, ours, strict=True)
        for figure in usage_figures(f"{name} import", usage, "the same facts as N-Triples", theirs)
    ]


def tenfold(bench):
    folders, figures = (_shop(bench, 10 * CELLS), _shop(bench, CELLS, triples=True)), []
    for name, source in SOURCES.items():
        large, small = _imports(bench, [folder / source for folder in folders])
        figures += usage_figures(f"Ten times the cells, {name}", large, "10 million cells", small)
    return figures


def _imports(bench, sources):
    usage = bench.in_turn(*(import_command(bench, source, "shop") for source in sources))
    shutil.rmtree(bench.work / "shop-graph")
    return usage


def _shop(bench, cells, triples=False):
    if not (folder := bench.work / f"shop-{cells}").exists():
        apart(write_shop, folder, cells, triples)
    return folder


def write_shop(folder, cells, triples):
    """Write the same tables in each format. A tenth of the rows are customers."""
    import duckdb

    new = folder.with_suffix(".new")
    shutil.rmtree(new, ignore_errors=True)
    for name in ("csv", "parquet"):
        (new / name).mkdir(parents=True)
    rows, statements = {"customers": cells // 100, "orders": 9 * cells // 100}, []
    with duckdb.connect() as source, closing(sqlite3.connect(new / "shop.sqlite")) as database:
        source.execute(f"SET enable_progress_bar = false; {MACROS}")
        for table, columns in TABLES.items():
            values = ", ".join(f"{cell.format(**rows)} AS {name}" for name, _, cell in columns)
            made = source.sql(f"SELECT {values} FROM range(1, {rows[table] + 1}) AS r(i)")
            made.write_parquet(str(new / f"parquet/{table}.parquet"))
            source.read_parquet(str(new / f"parquet/{table}.parquet")).create_view(table)
            source.table(table).write_csv(str(new / f"csv/{table}.csv"))
            declared = ", ".join(f"{name} {type}" for name, type, _ in columns)
            database.execute(f"CREATE TABLE {table} ({declared})")
            texts = source.execute(f"SELECT COLUMNS(*)::TEXT FROM {table}")
            while batch := texts.fetchmany(100_000):
                database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * 10)})", batch)
            statements.append(f"SELECT unnest([{', '.join(_triples(table))}]) FROM {table}")
        database.commit()
        if triples:
            lines = source.sql(" UNION ALL ".join(statements))
            lines.write_csv(str(new / "shop.nt"), header=False, quotechar="", sep="\t")
    new.rename(folder)


def _triples(table):
    """Yield SQL for the N-Triples of a row: its type, its name, and one for each cell."""
    subject = f"'<{IRI}{table}/' || {TABLES[table][0][0]} || '> '"
    yield f"{subject} || '<http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{IRI}{table}> .'"
    for name, type, _ in TABLES[table]:
        datatype = DATATYPES.get(type.split()[0])
        suffix = f"^^<http://www.w3.org/2001/XMLSchema#{datatype}>" if datatype else ""
        end = f"""'"' || {name} || '"{suffix} .'"""
        if "REFERENCES" in type:
            end = f"'<{IRI}customers/' || {name} || '> .'"
        yield f"{subject} || '<{IRI}{table}.{name}> ' || {end}"
        if name == "name":
            yield f"{subject} || '<http://www.w3.org/2000/01/rdf-schema#label> ' || {end}"
