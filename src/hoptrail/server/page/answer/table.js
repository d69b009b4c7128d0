// An answer that is a table: sorted by a click on a heading, filtered, paged, and charted.
import * as api from "../api.js";
import { announce, button, fill, h } from "../dom.js";
import { folded } from "../words.js";
import { columnsOf, sortedRows } from "./cells.js";
import { chart } from "./chart.js";
import { FIRST_PAGE, pager } from "./paging.js";

const BESIDE_CHART = 3; // the most columns of a table that shares its width
const ORDERS = { 1: "ascending", [-1]: "descending" };

/** It keeps `view.order`, the row numbers as they are sorted, for the CSV. */
export function answerTable(view) {
  const { answer, nodes, signal } = view;
  const columns = columnsOf(answer, nodes);
  const given = answer.rows.map((_, row) => row);
  let [sorted, sign, wanted] = [null, 0, ""];
  let matching = (view.order = given);
  let texts = null; // of each row, made when the filter is first used

  /** A click sorts upwards, the next downwards, and the third gives the answer's own order. */
  function sortBy(column) {
    sign = column !== sorted ? 1 : sign === 1 ? -1 : 0;
    sorted = sign ? column : null;
    view.order = sorted ? sortedRows(given, column, sign) : given;
    heads.forEach((head, at) => {
      if (columns[at] === sorted) head.setAttribute("aria-sort", ORDERS[sign]);
      else head.removeAttribute("aria-sort");
    });
    announce(sorted ? `Sorted by ${column.heading}, ${ORDERS[sign]}` : "In the answer's own order");
    select();
  }

  function filter(text) {
    texts ??= given.map((row) => folded(columns.map((column) => column.words(row)).join("\n")));
    wanted = text;
    select();
  }

  function select() {
    matching = wanted ? view.order.filter((row) => texts[row].includes(wanted)) : view.order;
    frame.scrollTop = 0;
    draw();
  }

  function cell(column, row) {
    return h(column.isAmount ? "td.amount" : `td.${column.kind}`, { title: column.cell(row)?.id }, column.cell(row) && h("bdi", column.words(row)));
  }

  function drawRows() {
    fill(body, page(matching).map((row) => h("tr", columns.map((column) => cell(column, row)))));
    if (figure) figure.element.hidden = !matching.length;
    if (matching.length) figure?.show(matching);
  }

  function draw() {
    drawRows();
    describe();
  }

  async function describe() {
    const cells = page(matching).flatMap((row) => answer.rows[row]);
    const unnamed = cells.filter((item) => item?.id && item.name == null && !nodes.has(item.id));
    // Where this fails, the ids stay.
    const found = await api.nodes(unnamed.map((item) => item.id), signal).catch(() => new Map());
    for (const [id, node] of found) nodes.set(id, node);
    if (found.size) (texts = wanted ? texts : null), drawRows();
  }

  const heads = columns.map((column) =>
    h(column.isAmount ? "th.amount" : "th", { scope: "col" }, button(h("bdi", column.heading), () => sortBy(column))),
  );
  const body = h("tbody");
  const caption = h("caption.unseen", "The answer. A heading's button sorts by its column.");
  const table = h("table", caption, h("thead", h("tr", heads)), body);
  const frame = h("div.frame.rows", { tabindex: 0, role: "region", "aria-label": "Table" }, table);
  const { controls, page } = pager({ noun: "row", holder: body, filter, draw });
  const figure = chart(columns, given);
  select();
  return h(
    figure && columns.length <= BESIDE_CHART ? "div.result.beside" : "div.result",
    h("div", frame, given.length > FIRST_PAGE && controls),
    figure?.element,
  );
}
