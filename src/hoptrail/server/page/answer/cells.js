// A table's columns, each with what is needed to show, sort and plot its cells.
import { itemWords } from "../words.js";

const PLACES = 4;
const GROUPED_FROM = 10_000; // below that, a number may be a year
const collator = new Intl.Collator(undefined, { numeric: true });

/** Each column as `{heading, kind, isAmount, cell(row), words(row), number(row)}`, by row number. */
export function columnsOf(answer, nodes) {
  return answer.columns.map((heading, at) => {
    const kind = answer.column_kinds?.[at] ?? "text";
    const cell = (row) => answer.rows[row][at];
    const format = numberFormat(answer.rows.map((cells) => cells[at]?.value));
    function words(row) {
      const item = cell(row);
      if (!item) return "";
      return typeof item.value === "number" ? format(item.value) : itemWords(item, nodes);
    }
    const number = (row) => answer.numeric?.[at]?.[row] ?? null;
    return { heading, kind, isAmount: kind === "number" || kind === "duration", cell, words, number };
  });
}

/** Row numbers sorted by a column: its numbers, then its text, and empty cells last either way. */
export function sortedRows(rows, column, sign) {
  const keyed = rows.map((row) => {
    const number = column.number(row);
    const rank = number != null ? 0 : column.cell(row) ? 1 : 2;
    return { row, rank, number, words: rank === 1 ? column.words(row) : "" };
  });
  keyed.sort((a, b) => a.rank - b.rank || sign * (a.rank ? collator.compare(a.words, b.words) : a.number - b.number));
  return keyed.map(({ row }) => row);
}

/** The computed numbers of a column get equally many decimal places, so that they line up. */
function numberFormat(values) {
  let [places, largest] = [0, 0];
  for (const value of values) {
    if (typeof value !== "number") continue;
    places = Math.max(places, value.toFixed(PLACES).match(/\.(\d*?)0*$/)?.[1].length ?? 0);
    largest = Math.max(largest, Math.abs(value));
  }
  const digits = { minimumFractionDigits: places, maximumFractionDigits: places };
  const { format } = new Intl.NumberFormat("en", { ...digits, useGrouping: largest >= GROUPED_FROM });
  return (value) => (value && Math.abs(value) < 10 ** -PLACES ? value.toExponential(2) : format(value || 0));
}
