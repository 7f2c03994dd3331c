// Draws the screen from the server's `data` and the recorder's `draft`. Users' text is only ever
// set as text.

function element(tag, properties = {}, ...children) {
  const { colour, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  if (colour) made.style.setProperty("--colour", colour);
  made.append(...children);
  return made;
}

function toggle(text, pressed, onclick, colour) {
  return element("button", { ariaPressed: String(pressed), tabIndex: -1, onclick, colour }, text);
}

function outline([x, y, width, height], extra) {
  const rect = document.createElementNS("http://www.w3.org/2000/svg", "rect");
  for (const entry of Object.entries({ x, y, width, height, ...extra })) rect.setAttribute(...entry);
  return rect;
}

function around(boxes, [imageWidth, imageHeight]) {
  const span = (start, size, limit) => {
    const from = Math.min(...boxes.map((box) => box[start]));
    const to = Math.max(...boxes.map((box) => box[start] + box[size]));
    const margin = Math.max(0.2 * (to - from), 16);
    return [Math.max(0, from - margin), Math.min(limit, to + margin)];
  };
  const [left, right] = span(0, 2, imageWidth);
  const [top, bottom] = span(1, 3, imageHeight);
  return [left, top, right - left, bottom - top];
}

function paintStage({ root, data, draft, zoomed, bare }) {
  const drawn = data.columns.filter((column) => column.box);
  const boxes = [...drawn.map((column) => column.box), ...(draft.box ? [draft.box] : [])];
  const view = zoomed && boxes.length ? around(boxes, data.size) : [0, 0, ...data.size];
  root.querySelector("svg").setAttribute("viewBox", view.join(" "));
  const outlines = drawn.map((column) => outline(column.box, { stroke: column.colour }));
  if (draft.box) outlines.push(outline(draft.box, { class: "chosen" }));
  root.querySelector(".outlines").replaceChildren(...(bare ? [] : outlines));
  root.querySelector('[data-key="z"]').ariaPressed = String(zoomed);
  root.querySelector('[data-key="h"]').ariaPressed = String(bare);
}

function diagnosisOf(rows, grades) {
  const counted = rows.filter((row) => row.leaning);
  if (counted.some((row) => !grades[row.key])) return "–";
  const lean = counted.reduce((sum, row) => sum + row.leaning * grades[row.key], 0);
  return ["hyperplastic", "indeterminate", "adenoma"][Math.sign(lean) + 1];
}

function paintTable(screen) {
  const { root, data, draft } = screen;
  const heads = data.columns.map(({ name, colour }) =>
    element("th", { colour, title: name }, element("span", {}, name)),
  );
  const last = element("th", { colour: "#333" }, data.editable ? "Consensus" : data.standing);
  root.querySelector("thead").replaceChildren(element("tr", {}, element("th"), ...heads, last));

  const line = (label, classes, cells, agreed) =>
    element(
      "tr",
      { className: Object.keys(classes).filter((name) => classes[name]).join(" ") },
      element("th", {}, label),
      ...cells.map((cell) => element("td", {}, cell ?? "–")),
      element("td", {}, ...agreed),
    );
  const lines = data.rows.map(({ key, label, disputed }, index) => {
    const choices = [1, 2, 3, 4, 5].map((grade) =>
      toggle(grade, draft.grades[key] === grade, () => screen.grade(grade, index)),
    );
    const given = data.columns.map((column) => column.grades[key]);
    const agreed = data.editable ? choices : [draft.grades[key] ?? "–"];
    return line(label, { disputed, cursor: index === draft.cursor }, given, agreed);
  });
  const calls = data.columns.map((column) => column.diagnosis);
  const classes = { diagnosis: true, disputed: data.diagnosesDiffer };
  lines.push(line("Diagnosis", classes, calls, [diagnosisOf(data.rows, draft.grades)]));
  root.querySelector("tbody").replaceChildren(...lines);
}

function paint(screen) {
  const { root, data, draft } = screen;
  const fill = (selector, ...children) => root.querySelector(selector).replaceChildren(...children);
  const notes = (entries) =>
    entries.map(({ name, text, colour }) =>
      element("li", { colour }, element("strong", {}, `${name}: `), text),
    );
  root.classList.toggle("editable", data.editable);
  root.classList.toggle("crowded", data.columns.length > 4);
  root.classList.toggle("waiting", Boolean(screen.pending));
  root.style.setProperty("--ground", data.ground);
  paintStage(screen);
  paintTable(screen);
  fill(".name", data.name);
  fill(".place", data.place);
  fill(".reasons", data.reasons);
  fill(".wording", data.rows[draft.cursor]?.wording ?? "Enter records these grades.");
  fill(".cut-offs", data.cutOffs);
  fill(".verdicts", ...notes(data.verdicts));
  fill(".remarks", ...notes(data.remarks));
  fill(".history", ...data.history.map((text) => element("li", {}, text)));
  fill(".message", screen.message);
  const choices = data.boxes.map(({ name, colour }, index) =>
    toggle(name, index === draft.choice, () => screen.choose(index), colour),
  );
  fill(".choices", ...choices);
}
