// The answers or the table as a CSV file that a spreadsheet opens without running anything.
import { h } from "../dom.js";

const COLUMNS = ["id", "name", "value"];
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;
const BYTE_ORDER_MARK = "\ufeff"; // without which Excel does not read UTF-8

export function downloadCsv({ answer, order }) {
  const rows = answer.rows
    ? [answer.columns.map(field), ...order.map((row) => tableRow(answer, row))]
    : [COLUMNS, ...answer.answers.map((item) => COLUMNS.map((column) => field(item[column])))];
  const lines = rows.map((row) => `${row.join(",") || '""'}\r\n`).join("");
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK + lines], { type: "text/csv" }));
  h("a", { href, download: answer.complete ? "answers.csv" : "answers-incomplete.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A node is its name. A number such as "-1,200" is written plainly, or it would become text. */
function tableRow({ rows, column_kinds: kinds, numeric }, row) {
  return rows[row].map((cell, at) => {
    const value = cell?.id ? cell.name || cell.id : cell?.value;
    const number = kinds?.[at] === "number" ? numeric[at][row] : null;
    if (typeof value === "boolean") return field(value ? "yes" : "no");
    return field(number != null && isFormula(String(value)) ? number : value);
  });
}

const isFormula = (text) => FORMULA.test(text) && !NUMBER.test(text);

function field(value) {
  const text = String(typeof value === "number" && value % 1 ? Number(value.toPrecision(15)) : (value ?? ""));
  if (!text || NUMBER.test(text)) return text;
  return `"${isFormula(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}
