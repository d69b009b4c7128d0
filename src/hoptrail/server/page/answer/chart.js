// A table's column of numbers as inline SVG: bars, or a line where the rows are dates.
import { fill, h, svg } from "../dom.js";
import { number } from "../words.js";

const BARS = 15;
const FEWEST_POINTS = 6; // of a line
const MOST_POINTS = 2000;
const MOST_DOTS = 60;
const [ROW, BAR, GAP, LINE_HEIGHT, CHARACTER] = [26, 16, 8, 240, 7]; // pixels
const LABEL = /(^|[\s_])(ids?|year)$|^(year|month) of /i; // numbers that measure nothing
const NUMBER_SHARE = 0.9; // of a measure's filled cells

/** `{element, show(rows)}`, or null where the table has no numbers to compare. */
export function chart(columns, rows) {
  function hasNumbers(column) {
    const count = rows.filter((row) => column.number(row) != null).length;
    return count > 1 && count >= NUMBER_SHARE * rows.filter(column.cell).length;
  }
  const measures = columns.filter((c) => c.isAmount && !LABEL.test(c.heading) && hasNumbers(c));
  if (!measures.length) return null;
  let [measure, shown, width] = [measures.at(-1), rows, 0];
  const [canvas, title] = [h("div"), h("span")];

  function draw() {
    const others = columns.filter((column) => column !== measure);
    const label = others.find((column) => !column.isAmount) ?? others[0];
    const isLine = label?.kind === "date" && isSeries(label, measure, shown);
    const part = !isLine && shown.length > BARS ? `, the first ${BARS} of ${number(shown.length)} rows` : "";
    const by = `${label ? ` by ${label.heading}` : ""}${part}`;
    fill(title, measures.length === 1 && measure.heading, by);
    if (!width) return;
    const [height, marks] = isLine ? line(label, measure, shown, width) : bars(label, measure, shown.slice(0, BARS), width);
    const name = `${isLine ? "Line" : "Bar"} chart of ${measure.heading}${by}`;
    fill(canvas, svg("svg", { role: "img", "aria-label": name, width, height }, marks));
  }

  const onchange = ({ target }) => ((measure = measures[target.selectedIndex]), draw());
  const options = measures.map((column) => h("option", { selected: column === measure ? "" : null }, column.heading));
  const chooser = measures.length > 1 && h("select", { "aria-label": "Column to chart", onchange }, options);
  // Drawn in pixels, so that its text keeps its size on a phone.
  new ResizeObserver(() => {
    if (canvas.clientWidth !== width) requestAnimationFrame(() => ((width = canvas.clientWidth), draw()));
  }).observe(canvas);
  return {
    element: h("figure.chart", h("figcaption.soft.small", chooser, title), canvas),
    show: (matching) => ((shown = matching), draw()),
  };
}

/** Whether each row has a date of its own, and a number. */
function isSeries(label, measure, rows) {
  if (rows.length < FEWEST_POINTS || rows.length > MOST_POINTS) return false;
  const whole = rows.every((row) => label.number(row) != null && measure.number(row) != null);
  return whole && new Set(rows.map(label.number)).size === rows.length;
}

function bars(label, measure, rows, width) {
  const names = rows.map((row, i) => (label ? label.words(row) || "–" : String(i + 1)));
  const left = Math.min(textWidth(names), width * 0.38) + GAP;
  const right = Math.min(textWidth(rows.map(measure.words)), width * 0.3) + GAP;
  const x = scale([0, ...rows.map((row) => measure.number(row) ?? 0)], left, width - right);
  const marks = rows.map((row, i) => {
    const [value, middle] = [measure.number(row), i * ROW + ROW / 2];
    const [start, end] = [x(Math.min(value, 0)), x(Math.max(value, 0))];
    return svg(
      "g",
      svg("title", `${names[i]}: ${measure.words(row)}`),
      svg("text", { x: left - GAP, y: middle, "text-anchor": "end" }, fitted(names[i], left - GAP)),
      value != null && svg("rect", { x: start, y: middle - BAR / 2, width: end - start, height: BAR, rx: 2 }),
      svg("text.value", { x: end + GAP, y: middle }, fitted(measure.words(row), width - end - GAP)),
    );
  });
  return [rows.length * ROW, [marks, svg("line", { x1: x(0), x2: x(0), y2: rows.length * ROW })]];
}

function line(label, measure, given, width) {
  const rows = [...given].sort((a, b) => label.number(a) - label.number(b));
  const byValue = [...rows].sort((a, b) => measure.number(a) - measure.number(b));
  const extremes = [byValue[0], byValue.at(-1)];
  const left = Math.min(textWidth(extremes.map(measure.words)), width * 0.3) + GAP;
  const x = scale(rows.map(label.number), left, width - GAP);
  const y = scale(extremes.map(measure.number), LINE_HEIGHT - ROW - GAP, GAP);
  const points = rows.map((row) => [x(label.number(row)), y(measure.number(row))]);
  const levels = extremes.map((row) => {
    const level = y(measure.number(row));
    const words = fitted(measure.words(row), left - GAP);
    return [svg("line.level", { x1: left, x2: width, y1: level, y2: level }), svg("text.value", { x: left - GAP, y: level, "text-anchor": "end" }, words)];
  });
  const ends = [[rows[0], left, "start"], [rows.at(-1), width, "end"]].map(([row, at, anchor]) =>
    svg("text", { x: at, y: LINE_HEIGHT - ROW / 2, "text-anchor": anchor }, fitted(label.words(row), (width - left) / 2)),
  );
  const dots = rows.length <= MOST_DOTS && points.map(([cx, cy], i) =>
    svg("circle", { cx, cy, r: 3.5 }, svg("title", `${label.words(rows[i])}: ${measure.words(rows[i])}`)),
  );
  return [LINE_HEIGHT, [levels, ends, svg("polyline", { points: points.join(" ") }), dots]];
}

/** A function that maps the range of some values onto `from` to `to`. */
function scale(values, from, to) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (value) => from + ((value - low) / (high - low || 1)) * (to - from);
}

// Characters from U+2E80 on, as of Chinese and Japanese, are about twice as wide.
const characterWidth = (character) => (character >= "\u2e80" ? 2 : 1) * CHARACTER;
const widthOf = (text) => [...text].reduce((sum, character) => sum + characterWidth(character), 0);
const textWidth = (texts) => Math.max(0, ...texts.map(widthOf));

function fitted(text, width) {
  if (widthOf(text) <= width + 1) return text;
  let used = CHARACTER;
  return `${[...text].filter((character) => (used += characterWidth(character)) <= width).join("")}…`;
}
