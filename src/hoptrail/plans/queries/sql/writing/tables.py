"""The database's tables in a query: their aliases, and their rows' identities and names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

from hoptrail.graph.literals.notations import TEXT
from hoptrail.graph.protocol import Graph
from hoptrail.graph.sources import SourceDatabase
from hoptrail.graph.table_mapping import TableMapping
from hoptrail.graph.terms import Hop, Literal, Node, Term
from hoptrail.plans.queries.sql.writing.cells import Cells, comparison, not_null
from hoptrail.plans.queries.sql.writing.dialects import DIALECTS
from hoptrail.plans.queries.sql.writing.select import NULL, Cell, Ref, Select, Table, Value
from hoptrail.plans.queries.translating import (
    ALWAYS,
    NEVER,
    Condition,
    UntranslatableError,
    all_of,
    any_of,
    telling_values,
)


class Tables:
    """Writes one query's SQL on rows. Any method may raise `UntranslatableError`.

    Attributes:
        common: The query's common table expressions, in order.
        is_recursive: One of those refers to itself.
    """

    def __init__(self, graph: Graph, source: SourceDatabase, mapping: TableMapping) -> None:
        self.graph, self.source, self.mapping = graph, source, mapping
        self.dialect = DIALECTS[source.engine]
        self.cells = Cells(graph, self.dialect)
        self.common: list[str] = []
        self.is_recursive = False
        self._mapped = {table.name: table for table in mapping.tables}
        self._aliases = Counter[str]()

    def table(self, name: str) -> Table:
        """Return the table of a name."""
        if name not in self.source.tables:
            raise UntranslatableError(f"rows of {name} were merged")
        return Table(self._mapped[name], self.source.tables[name])

    def table_of(self, node: Node) -> Table:
        """Return the table that has a node's row."""
        type = node.id.partition("/")[0].partition("#")[0]
        if type == node.id or unquote(type) not in self._mapped:
            raise UntranslatableError(f"{node.id} is no row")
        return self.table(unquote(type))

    def typed(self, types: Sequence[Term]) -> list[Table]:
        """Return the tables whose rows are the nodes of some types."""
        names = [
            unquote(term.id) for term in dict.fromkeys(types) if term in self.graph.schema.types
        ]
        if not self._mapped.keys() >= set(names):
            raise UntranslatableError("a type is no table")
        return list(map(self.table, names))

    def alias(self, name: str) -> str:
        """Return a new alias: a name's first letter, with a number if that is taken."""
        letter = name[:1].lower() if name[:1].isascii() and name[:1].isalpha() else "t"
        self._aliases[letter] += 1
        return letter if self._aliases[letter] == 1 else f"{letter}{self._aliases[letter]}"

    def common_name(self, word: str) -> str:
        """Return a new name for a common table expression, which hides no table."""
        taken = {name.lower() for name in self._mapped}
        while True:
            self._aliases[word] += 1
            name = word if self._aliases[word] == 1 else f"{word}{self._aliases[word]}"
            if name not in taken:
                return name

    def new_row(self, table: Table, optional: bool = False, keys: list[str] | None = None) -> Ref:
        """Return a row of a table under a new alias. `from_item` then gives what to join."""
        return Ref(table, self.alias(table.mapped.name), optional=optional, keys=keys)

    def from_item(self, row: Ref) -> str:
        """Return a row's table with its alias."""
        assert row.table is not None
        parts = filter(None, (self.source.schema, row.table.mapped.name))
        name = ".".join(map(self.dialect.name, parts))
        return f"{'ONLY ' * row.table.source.inherited}{name} AS {row.alias}"

    def scan(self, select: Select, table: Table) -> Ref:
        """Add all rows of a table to a query."""
        select.join(self.from_item(row := self.new_row(table)))
        return row

    def cell(self, row: Ref, name: str, relation: str = "") -> Cell:
        """Return a row's cell in a column, whose literals are those of a relation."""
        assert row.table is not None
        if (column := row.table.source.columns.get(name)) is None:
            raise UntranslatableError(f"{name} holds lists or blobs")
        sql = self._used(row, self.dialect.name(name))
        measured = self.graph.schema.relations.get(relation)
        nullable = row.optional or row.cell is not None or not column.complete
        return Cell(
            sql, column, row.table, name, relation, measured.kind if measured else None, nullable
        )

    def _used(self, row: Ref, column: str) -> str:
        if row.keys is not None:
            row.keys.append(f"{row.alias}.{column}")
        return f"{row.alias}.{column}"

    def key(self, row: Ref) -> list[str]:
        """Return what tells a row from the others of its table. None of it is NULL for a row."""
        assert row.table is not None
        mapped, source = row.table
        if source.keyed and source.columns.keys() >= set(mapped.key):
            cells = [self.cell(row, name) for name in mapped.key]
            return [self.cells.identity(c) if c.column.ambiguous else c.sql for c in cells]
        row_id = self.dialect.row_id
        if source.is_view or row_id is None or row_id in map(str.lower, source.columns):
            raise UntranslatableError(f"the rows of {mapped.name} cannot be told apart")
        return [self._used(row, row_id)]

    def identity(self, ref: Ref) -> list[str]:
        """Return what is equal for two of a query's rows exactly if they stand for one term."""
        if ref.cell:
            return [self.cells.identity(ref.cell)]
        return self.key(ref) if ref.table else [NULL]

    def present(self, ref: Ref) -> Condition:
        """Return the test that a row of the query stands for a term."""
        if ref.cell:
            return not_null(ref.cell.sql) if ref.cell.nullable else ALWAYS
        return self.is_row(ref)

    def is_row(self, ref: Ref) -> Condition:
        """Return the test that a term is a table's row."""
        if ref.table is None:
            return NEVER
        return not_null(self.key(ref)[0]) if ref.optional or ref.cell else ALWAYS

    def shown(self, ref: Ref) -> str:
        """Return a term as a result shows it: a node's name, or a cell as it is held."""
        if ref.table is None:
            return self.cells.shown(ref.cell) if ref.cell else NULL
        names = [self.cell(ref, name) for name in ref.table.mapped.name_columns]
        if len(names) == 1 and _is_clean(names[0]) and not ref.cell:
            return self.cells.shown(names[0])
        return self.text(ref)[0]

    def text(self, ref: Ref) -> tuple[str, str]:
        """Return a term's name or text, and the capitals outside ASCII that it may have."""
        cells, name = [ref.cell] if ref.cell else [], NULL
        if ref.table:
            mapped, source = ref.table
            names = [self.cell(ref, column) for column in mapped.name_columns]
            name, cells = self._joined(names), cells + names
            if source.noun is not None and not any(map(_is_clean, names)):
                key = [self.cell(ref, column) for column in mapped.key]
                stand_in = self.dialect.string(f"{source.noun} "), self._joined(key)
                name, cells = _coalesce(name, self.dialect.concat(*stand_in)), cells + key
        if ref.cell:
            own = self.cells.text(ref.cell)
            name = (
                f"CASE WHEN {self.is_row(ref).holds} THEN {name} ELSE {own} END"
                if ref.table
                else own
            )
        return name, "".join(sorted({letter for cell in cells for letter in cell.column.capitals}))

    def _joined(self, cells: Sequence[Cell]) -> str:
        """Return some cells without their outer spaces, joined by spaces; NULL if all are blank."""
        concat, texts = self.dialect.concat, []
        for cell in cells:
            text = self.cells.text(cell)
            texts.append(f"NULLIF(TRIM({text}), '')" if cell.column.padded else text)
        if len(texts) < 2:
            return texts[0] if texts else NULL
        if all(map(_is_clean, cells)):
            return concat(*[part for text in texts for part in ("' '", text)][1:])
        parts = (_coalesce(concat("' '", text), "''") for text in texts)
        return f"NULLIF(LTRIM({concat(*parts)}), '')"

    def alphabetical(self, ref: Ref) -> Value:
        """Return a term as a value that compares as text."""
        text, capitals = self.text(ref)
        if text == NULL:
            return Value(NULL, None)
        if ref.cell and ref.cell.column.padded:
            exact = self.dialect.exact(text) if ref.cell.column.collated else text
            text = f"NULLIF({exact}, '')"
        return Value(self.dialect.lower(text, capitals), None, shown=text)

    def is_any(self, ref: Ref, terms: Sequence[Term]) -> Condition:
        """Return the test that a term is one of some."""
        graph, tests = self.graph, []
        if ref.table:
            prefixes = tuple(f"{ref.table.mapped.type}{mark}" for mark in "/#")
            nodes = [t for t in terms if isinstance(t, Node) and t.id.startswith(prefixes)]
            if nodes := [node for node in dict.fromkeys(nodes) if graph.select([node]).size]:
                tests.append(self._is_named(ref, nodes) or self._has_key(ref, nodes))
        if ref.cell:
            equal = self.cells.is_any(ref.cell, [t for t in terms if isinstance(t, Literal)])
            tests.append(all_of([equal, self.is_row(ref).negated()]))
        return any_of(tests)

    def _is_named(self, row: Ref, nodes: Sequence[Node]) -> Condition | None:
        """Return a test of some rows' names, which reads better, if no other row has those."""
        assert row.table is not None
        graph, mapped = self.graph, row.table.mapped
        names = list(dict.fromkeys(graph.name(node) or "" for node in nodes))
        if len(mapped.name_columns) != 1:
            return None
        (column,) = mapped.name_columns
        cell = self.cell(row, column)
        spelled = graph.select(Literal(name, type) for name in names for type in ("", TEXT))
        named = graph.follow(spelled, Hop(mapped.relations.get(column, ""), "backward"))
        if cell.column.storage != "text" or named != graph.select(nodes):
            return None
        return self.cells.is_spelled(cell, names)

    def _has_key(self, row: Ref, nodes: Sequence[Node]) -> Condition:
        assert row.table is not None
        cells = [self.cell(row, name) for name in row.table.mapped.key]
        prefix = f"{row.table.mapped.type}/"
        keys = [node.id.removeprefix(prefix) for node in nodes if node.id.startswith(prefix)]
        tests = [
            self._has_cells(row, node, nodes) for node in nodes if not node.id.startswith(prefix)
        ]
        if len(cells) == 1:
            return any_of([self.cells.is_spelled(cells[0], keys), *tests])
        for key in keys:
            parts = zip(cells, map(unquote, key.split("/")), strict=True)
            tests.append(all_of(self.cells.is_spelled(cell, [part]) for cell, part in parts))
        return any_of(tests)

    def _has_cells(self, row: Ref, node: Node, nodes: Sequence[Node]) -> Condition:
        """Return the test for a row with no key, which only the other `nodes` may pass too."""
        assert row.table is not None
        columns = {relation: name for name, relation in row.table.mapped.relations.items()}
        values = telling_values(self.graph, node, self.graph.select(nodes), columns)
        cells = {relation: self.cell(row, columns[relation]) for relation in values}
        return all_of(self.cells.is_spelled(cells[r], [value.text]) for r, value in values.items())

    def among(
        self, left: Sequence[str], select: Select, right: Sequence[str], nullable: bool
    ) -> Condition:
        """Return the test that some columns are those of a row of a subquery, which has no NULL."""
        own = left[0] if len(left) == 1 else f"({', '.join(left)})"
        return comparison(own, "IN", f"({select.text(', '.join(right))})", nullable)


def _is_clean(cell: Cell) -> bool:
    return cell.column.complete and not cell.column.padded


def _coalesce(first: str, second: str) -> str:
    return second if first == NULL else f"COALESCE({first}, {second})"
