// Draws a report from its JSON. Text is only ever appended as text, and never parsed as markup.
"use strict";

const ROWS_AT_ONCE = 200;
const SVG_TAGS = new Set(["svg", "g", "rect", "line", "text", "title"]);
const natural = new Intl.Collator(undefined, { numeric: true }).compare;
const isNumber = (cell) => typeof cell === "number";

function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function shown(cell) {
  if (cell === null || cell === undefined) return "";
  if (isNumber(cell)) return String(Number.isInteger(cell) ? cell : +cell.toPrecision(6));
  return typeof cell === "string" ? cell : JSON.stringify(cell).slice(0, 200);
}

function isOutside(cell, [low, high] = [null, null]) {
  return (low !== null && cell < low) || (high !== null && cell > high);
}

function limitsText([low, high]) {
  if (low === null || high === null) return low === null ? `≤ ${high}` : `≥ ${low}`;
  return low === high ? `= ${low}` : `${low} to ${high}`;
}

// A column has `cells(row)`. Those of tables with several rows appear only in the histogram.
function columnsOf({ rows, limits }) {
  const outlets = new Map();
  for (const row of rows) {
    row.cells = new Map();
    for (const { name, length, columns } of row.tables) {
      if (!outlets.has(name)) outlets.set(name, { names: new Set(), lengths: new Set() });
      const outlet = outlets.get(name);
      outlet.lengths.add(length);
      outlet.isMany ||= length > 1;
      outlet.isCut ||= !columns;
      row.cells.set(name, [length]);
      for (const [column, cells] of columns ?? []) {
        outlet.names.add(column);
        row.cells.set(`${name}.${column}`, cells);
      }
    }
  }
  const columns = [];
  const add = (key, outlet, name, isMany) => {
    const cells = (row) => row.cells.get(key) ?? [];
    const isNumeric = rows.some((row) => cells(row).some(isNumber));
    const own = Object.hasOwn(limits, key) ? limits[key] : undefined;
    columns.push({ outlet, name, isMany, cells, isNumeric, limits: own });
  };
  const judging = [...outlets.values()].filter((outlet) => outlet.names.has("pass")).length;
  for (const [outlet, { names, lengths, isMany, isCut }] of outlets) {
    if (lengths.size > 1 || !lengths.has(1)) add(outlet, outlet, "rows", false);
    for (const name of isCut ? [] : names) {
      // The verdict and the colour of a limited value already say what these do.
      const judged = `${outlet}.${name.replace(/_pass$/, "")}`;
      const isRepeated = name.endsWith("_pass") && Object.hasOwn(limits, judged);
      if (!isRepeated && !(name === "pass" && judging === 1)) {
        add(`${outlet}.${name}`, outlet, name, isMany);
      }
    }
  }
  return columns;
}

function totals(rows) {
  const count = (verdict) => rows.filter((row) => row.verdict === verdict).length;
  const [passed, failed, errors] = ["pass", "fail", "error"].map(count);
  const broken = rows.filter((row) => row.broken).length;
  const lines = [[rows.length, rows.length === 1 ? "sample" : "samples"]];
  if (passed + failed) {
    lines.unshift([`${Math.floor((1000 * passed) / rows.length) / 10}%`, "yield"]);
    lines.push([passed, "passed", "pass"], [failed, "failed", "fail"]);
  }
  if (errors) lines.push([errors, "couldn't be run", "error"]);
  if (broken) lines.push([broken, "not as expected", "error"]);
  const parts = ([number, words, style = ""]) => [
    make("b", { class: style }, String(number)),
    make("span", {}, words),
  ];
  return make("div", { class: "totals" }, ...lines.flatMap(parts));
}

// Up to nine round numbers from `low` to `high`.
function ticks(low, high, isWhole) {
  if (low === high) return [low];
  const least = Math.max((high - low) / 8, isWhole ? 1 : 0);
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((each) => each >= least);
  const every = Array.from({ length: 9 }, (_, n) => (Math.ceil(low / step) + n) * step);
  return every.filter((tick) => tick <= high + step / 1e6);
}

// `choose` is called with the least and the greatest value of a bar that is clicked.
function histogram(values, limits, choose) {
  const [width, top, base, side] = [720, 18, 150, 36];
  const svg = make("svg", { viewBox: `0 0 ${width} ${base + 20}`, role: "img" });
  if (!values.length) return svg;
  const ends = (limits ?? []).filter(isNumber);
  const every = values.concat(ends);
  let low = every.reduce((a, b) => Math.min(a, b));
  const high = every.reduce((a, b) => Math.max(a, b));
  const wanted = Math.min(60, Math.max(24, Math.ceil(Math.sqrt(values.length))));
  const isWhole = values.every(Number.isInteger);
  const step = isWhole ? Math.ceil((high - low + 1) / wanted) : (high - low || 1) / (wanted - 1);
  const first = low;
  low -= isWhole ? 0.5 : step / 2;
  const count = Math.floor((high - low) / step) + 1;
  const bins = Array.from({ length: count }, () => ({ all: 0, outside: 0 }));
  for (const value of values) {
    const bin = bins[Math.min(count - 1, Math.floor((value - low) / step))];
    bin.all += 1;
    bin.outside += isOutside(value, limits);
    bin.least = Math.min(bin.least ?? value, value);
    bin.most = Math.max(bin.most ?? value, value);
  }
  const tallest = Math.max(...bins.map((bin) => bin.all));
  const x = (value) => side + ((value - low) / (count * step)) * (width - 2 * side);
  const label = (at, y, text) => make("text", { x: at, y, "text-anchor": "middle" }, text);
  bins.forEach((bin, place) => {
    if (!bin.all) return;
    const bar = (number, style) => {
      const height = number && Math.max(2, (number / tallest) * (base - top));
      const across = { x: x(low + place * step) + 0.5, width: (width - 2 * side) / count - 1 };
      return make("rect", { ...across, y: base - height, height, class: style });
    };
    const tip = make("title", {}, `${bin.all} from ${shown(bin.least)} to ${shown(bin.most)}`);
    const group = make("g", {}, tip, bar(bin.all, ""), bar(bin.outside, "outside"));
    group.onclick = () => choose(bin.least, bin.most);
    svg.append(group);
  });
  svg.append(make("line", { x1: side, x2: width - side, y1: base, y2: base }));
  svg.append(label(side / 2, top + 8, String(tallest)));
  for (const tick of ticks(first, high, isWhole)) svg.append(label(x(tick), base + 15, shown(tick)));
  for (const end of new Set(ends)) {
    svg.append(make("line", { class: "limit", x1: x(end), x2: x(end), y1: top - 4, y2: base }));
    svg.append(label(x(end), top - 8, shown(end)));
  }
  return svg;
}

function compare(a, b) {
  return isNumber(a) && isNumber(b) ? a - b : natural(shown(a), shown(b));
}

function tableRow(row, columns) {
  const picture = make("td");
  if (row.thumbnail) {
    const image = make("img", { src: `data:image/jpeg;base64,${row.thumbnail}`, alt: "" });
    const parts = row.link?.toWellFormed().split("/").map(encodeURIComponent);
    picture.append(parts ? make("a", { href: `./${parts.join("/")}` }, image) : image);
  }
  const cells = columns.map((column) => {
    const [cell] = column.cells(row);
    const isMissing = cell === null && column.isNumeric;
    const isWrong = column.limits && (isMissing || isOutside(cell, column.limits));
    const style = [column.isNumeric && "number", isWrong && "outside", column.isVerdict && cell];
    const text = isMissing ? "missing" : shown(cell);
    return make("td", { class: style.filter(Boolean).join(" ") }, text);
  });
  return make("tr", {}, picture, ...cells);
}

function section(data) {
  const { rows } = data;
  const values = columnsOf(data);
  const numeric = values.filter((column) => column.isNumeric);
  const columns = [
    { name: "sample", cells: (row) => [row.name] },
    rows.some((row) => row.verdict) && {
      name: "verdict", isVerdict: true, cells: (row) => [row.verdict],
    },
    ...values.filter((column) => !column.isMany),
    rows.some((row) => row.notes.length) && {
      name: "notes", cells: (row) => [row.notes.join("\n")],
    },
  ].filter(Boolean);

  const filters = [
    ["All samples", () => true],
    ["Passed", (row) => row.verdict === "pass"],
    ["Failed", (row) => row.verdict === "fail"],
    ["Couldn't be run", (row) => row.verdict === "error"],
    ["Not as expected", (row) => row.broken],
  ].filter(([, keeps]) => rows.some(keeps));
  const select = (label, names) =>
    make("select", { "aria-label": label }, ...names.map((name) => make("option", {}, name)));
  const input = (type, label) =>
    make("input", { type, placeholder: label, "aria-label": label, step: "any" });
  const filter = select("Verdict", filters.map(([name]) => name));
  const chosen = select("Column", numeric.map(({ outlet, name }) => `${outlet}: ${name}`));
  chosen.selectedIndex = Math.max(0, numeric.findIndex((column) => column.limits));
  const search = input("search", "Find text");
  const [least, most] = [input("number", "from"), input("number", "to")];
  const [chart, body, more] = [make("div"), make("tbody"), make("button", {}, "Show more")];
  const [status, spread] = [make("span", { class: "quiet" }), make("span", { class: "quiet" })];
  let [sorted, listed] = [rows, rows];

  function showMore() {
    const next = listed.slice(body.children.length, body.children.length + ROWS_AT_ONCE);
    body.append(...next.map((row) => tableRow(row, columns)));
    more.hidden = body.children.length === listed.length;
  }

  function update() {
    const text = search.value.toLowerCase();
    const keeps = filters[filter.selectedIndex]?.[1];
    const has = (row) => columns.some((c) => shown(c.cells(row)[0]).toLowerCase().includes(text));
    listed = sorted.filter((row) => keeps(row) && (!text || has(row)));
    const column = numeric[chosen.selectedIndex];
    if (column) {
      const numbers = listed.flatMap(column.cells).filter(isNumber);
      const mean = numbers.reduce((sum, n) => sum + n, 0) / numbers.length;
      const squares = numbers.reduce((sum, n) => sum + (n - mean) ** 2, 0);
      const deviation = +Math.sqrt(squares / (numbers.length - 1)).toPrecision(3);
      spread.textContent = numbers.length > 1
        ? `${numbers.length} values, mean ${shown(mean)}, deviation ${deviation}` : "";
      chart.replaceChildren(histogram(numbers, column.limits, setRange));
      const range = [least, most].map((end) => (end.value === "" ? null : end.valueAsNumber));
      const isWithin = (cell) => isNumber(cell) && !isOutside(cell, range);
      if (range.some(isNumber)) listed = listed.filter((row) => column.cells(row).some(isWithin));
    }
    status.textContent = `${listed.length} of ${rows.length}`;
    body.replaceChildren();
    showMore();
  }

  function setRange(from, to) {
    [least.value, most.value] = [from, to];
    update();
  }

  const headings = columns.map((column) => {
    const below = [column.outlet, column.limits && limitsText(column.limits)].filter(Boolean);
    const words = [make("span", {}, column.name), make("small", {}, below.join(", "))];
    const style = column.isNumeric ? "number" : "";
    const heading = make("th", { class: style }, make("button", {}, ...words));
    heading.onclick = () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      sorted = [...rows].sort((first, second) => {
        const [a, b] = [first, second].map((row) => column.cells(row)[0] ?? null);
        return (a === null) - (b === null) || sign * compare(a, b);
      });
      update();
    };
    return heading;
  });
  for (const control of [filter, search, least, most]) control.oninput = update;
  chosen.oninput = () => setRange("", "");
  more.onclick = showMore;
  update();

  const range = make("div", { class: "bar" }, chosen, least, most, spread);
  const figure = numeric.length ? make("div", { class: "histogram" }, range, chart) : "";
  return make(
    "section", {},
    make("h1", {}, data.title),
    make("div", { class: "overview" }, totals(rows), figure),
    make("div", { class: "bar" }, filter, search, status),
    make("table", {}, make("thead", {}, make("tr", {}, make("th"), ...headings)), body),
    make("div", { class: "bar" }, more),
  );
}

const report = JSON.parse(document.getElementById("data").textContent);
document.title = report.title;
document.body.append(...report.sections.map(section));
