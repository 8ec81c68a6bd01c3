// Draws the input and the output. The rules choose the cells and give each one's source.
"use strict";

const CELL = 26;
const GAP = 14;

/**
 * Where each cell of a strip starts, with a gap wherever some are left out.
 * @param {Cell[]} cells
 */
function offsets(cells) {
  let offset = -CELL;
  return cells.map((cell, i) => {
    const follows = i === 0 || cell.index === cells[i - 1].index + 1n;
    return (offset += follows ? CELL : CELL + GAP);
  });
}

/** @param {Cell} cell */
function shortIndex({ index }) {
  return index < 10000n ? `${index}` : `…${`${index}`.slice(-3)}`;
}

/**
 * @param {Cell[]} rows
 * @param {Cell[]} columns
 * @param {boolean} labelsRows
 */
function grid(rows, columns, labelsRows) {
  const [ys, xs] = [offsets(rows), offsets(columns)];
  const left = labelsRows ? 8 + 7 * shortIndex(rows[rows.length - 1]).length : 3;
  const [width, height] = [left + xs[xs.length - 1] + CELL + 3, 18 + ys[ys.length - 1] + CELL + 3];
  const node = svg("svg", { width, height, viewBox: `${-left} -18 ${width} ${height}` });
  columns.forEach((cell, i) => {
    const kind = cell.index < 1000n ? "" : "long";
    node.append(svg("text", { class: kind, x: xs[i] + CELL / 2, y: -9 }, shortIndex(cell)));
    if (xs[i] - xs[i - 1] > CELL) node.append(svg("text", { x: xs[i] - GAP / 2, y: CELL / 2 }, "⋯"));
  });
  rows.forEach((cell, i) => {
    if (labelsRows) node.append(svg("text", { class: "row", x: -5, y: ys[i] + CELL / 2 }, shortIndex(cell)));
    if (ys[i] - ys[i - 1] > CELL) node.append(svg("text", { x: CELL / 2, y: ys[i] - GAP / 2 }, "⋮"));
  });

  /** Adds a rectangle over the cells from one to another. */
  function box(kind = "", row = 0, column = 0, lastRow = row, lastColumn = column) {
    const [x, y] = [xs[column], ys[row]];
    const size = { width: xs[lastColumn] + CELL - x, height: ys[lastRow] + CELL - y };
    return node.appendChild(svg("rect", { class: kind, x, y, ...size, rx: 3 }));
  }

  function write(text = "", row = 0, column = 0) {
    node.append(svg("text", { class: "value", x: xs[column] + CELL / 2, y: ys[row] + CELL / 2 }, text));
  }

  function frameKeptCells() {
    const [r, c] = [rows, columns].map((cells) => cells.map((cell) => cell.kept));
    if (!r.includes(true) || !c.includes(true)) return;
    box("frame", r.indexOf(true), c.indexOf(true), r.lastIndexOf(true), c.lastIndexOf(true));
  }

  return { node, box, write, frameKeptCells };
}

/** @param {Answer} answer */
function drawPicture({ picture: strips, mode, verdict }) {
  const flat = strips.length === 1;
  const only = [{ index: 0n, kept: true, source: 0 }];
  const [rows, columns] = flat ? [{ axis: 0, input: only, output: only }, strips[0]] : strips;
  const hasInput = rows.input.length > 0 && columns.input.length > 0;
  const input = hasInput ? grid(rows.input, columns.input, !flat) : null;
  const output = grid(rows.output, columns.output, !flat);
  const numbered = [rows, columns].every((s) => s.input.every((cell) => cell.index < 10n));

  /** Colours a cell as the input's cell at `source`: hue by column, lightness by row. */
  function paint(target = output, row = 0, column = 0, source = [row, column]) {
    const hue = 25 + (290 * source[1]) / columns.input.length;
    const lightness = 0.9 - (0.24 * (source[0] + 0.5)) / rows.input.length;
    const cell = target.box("cell", row, column);
    cell.style.fill = `oklch(${lightness} 0.11 ${hue})`;
    if (numbered) target.write(`${source[0] * columns.input.length + source[1] + 1}`, row, column);
    return cell;
  }

  /** @type {SVGElement[]} */
  let markers = [];
  let cursor = [0, 0];
  const name = (/** @type {Cell[]} */ ...cells) =>
    `[${cells.slice(flat ? 1 : 0).map((cell) => cell.index).join(", ")}]`;

  function point(row = 0, column = 0) {
    cursor = [row, column];
    for (const marker of markers) marker.remove();
    markers = [output.box("marker target", row, column)];
    const [r, c] = [rows.output[row], columns.output[column]];
    let origin = `comes from mode ${mode}, and copies no cell`;
    if (input && r.source !== null && c.source !== null) {
      origin = `= input${name(rows.input[r.source], columns.input[c.source])}`;
      markers.push(input.box("marker", r.source, c.source));
      const homeRow = rows.output.findIndex((cell) => cell.kept && cell.source === r.source);
      const homeColumn = columns.output.findIndex((cell) => cell.kept && cell.source === c.source);
      if (homeRow >= 0 && homeColumn >= 0) markers.push(output.box("marker", homeRow, homeColumn));
    }
    byId("pointed").textContent = `output${name(r, c)} ${origin}`;
  }

  rows.input.forEach((r, row) =>
    columns.input.forEach((c, column) => {
      if (input) paint(input, row, column).classList.toggle("cropped", !r.kept || !c.kept);
    }),
  );
  rows.output.forEach((r, row) =>
    columns.output.forEach((c, column) => {
      const cell =
        r.source === null || c.source === null
          ? output.box("cell", row, column)
          : paint(output, row, column, [r.source, c.source]);
      cell.addEventListener("pointerenter", () => point(row, column));
    }),
  );
  output.frameKeptCells();

  const label = "The output's cells. Arrow keys move between them.";
  filled(output.node, { id: "output-grid", tabindex: 0, role: "application", "aria-label": label }, []);
  output.node.addEventListener("keydown", (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    const [row, column] = [cursor[0] + step[0], cursor[1] + step[1]];
    if (rows.output[row] && columns.output[column]) point(row, column);
  });

  const figure = (title = "", node = output.node) => html("figure", {}, html("figcaption", {}, title), node);
  byId("grids").replaceChildren(
    input ? figure("Input", filled(input.node, { "aria-hidden": "true" }, [])) : "",
    figure(verdict.state === "ok" ? "Output" : "The output that was asked for"),
  );
  const axes = flat ? `Axis ${columns.axis}` : `Rows are axis ${rows.axis} and columns are axis ${columns.axis}`;
  byId("legend").textContent = `${axes}. Point at an output cell, or use the arrow keys, to see its source.`;
  point();
}
