// The answers as a CSV file that a spreadsheet opens without running anything.
import { h } from "./dom.js";

const COLUMNS = ["id", "name", "value"];
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;
const BYTE_ORDER_MARK = "\ufeff"; // without which Excel does not read UTF-8

export function downloadCsv(answer) {
  const rows = answer.answers.map((item) => COLUMNS.map((column) => cell(item[column])));
  const lines = [COLUMNS, ...rows].map((row) => `${row.join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK + lines], { type: "text/csv" }));
  h("a", { href, download: answer.complete ? "answers.csv" : "answers-incomplete.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function cell(value) {
  const text = String(value ?? "");
  if (!text || NUMBER.test(text)) return text;
  return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}
