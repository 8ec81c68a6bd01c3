// Sends the fields to the rules and shows the answers. The link holds the fields that were changed.
"use strict";

/** @param {Verdict} verdict */
function verdictLine({ state, summary, when }, input = "") {
  const from = input && state !== "error" ? html("span", { class: "from" }, `${input} → `) : "";
  const outcome = html("span", { class: "outcome" }, summary);
  const conditions = when && html("span", { class: "when" }, `It works ${when}`);
  return html("div", { class: `summary ${state}` }, from, outcome, conditions);
}

/** @param {{problem: string}} answer */
function problemLine({ problem }) {
  return html("p", { class: "problem error" }, problem);
}

/** @param {string[]} notes */
function noteList(notes) {
  return notes.length ? html("ul", {}, ...notes.map((note) => html("li", {}, note))) : "";
}

/** @param {Answer} answer */
function details({ fix, fixedCode, notes, code, layer, table, formulas }) {
  const rows = table.map((row, i) => html("tr", {}, ...row.map((cell) => html(i ? "td" : "th", {}, cell))));
  const scroller = { class: "scroll", tabindex: 0, role: "group", "aria-label": "Sizes by axis" };
  return [
    fix && html("div", { class: "fix" }, html("p", {}, fix), fixedCode && snippet("Fix", fixedCode)),
    noteList(notes),
    snippet("Call", code),
    layer && snippet("Layer", layer),
    table.length > 1 ? html("div", scroller, html("table", {}, ...rows)) : "",
    formulas.length ? html("p", { class: "summary formulas" }, formulas.join("\n")) : "",
  ];
}

/** @param {Answer["translations"][number]} translation */
function translationLine({ title, imports, code, summary, note }) {
  if (!code) {
    const reason = html("span", { class: "none" }, `${summary} ${note}`);
    return html("div", { class: "snippet" }, html("b", {}, title), reason);
  }
  return filled(snippet(title, code), { title: imports }, note ? [html("small", {}, note)] : []);
}

/** @param {Answer | {problem: string}} answer */
function showAnswer(answer) {
  const readable = "verdict" in answer;
  byId("by-version").hidden = !readable || answer.versions.length < 2;
  byId("picture").hidden = !readable || answer.picture.length === 0;
  byId("elsewhere").hidden = !readable || answer.translations.length === 0;
  if (!readable) {
    byId("result-title").textContent = "Result";
    byId("verdict").replaceChildren(problemLine(answer));
    byId("details").replaceChildren();
    return;
  }
  byId("result-title").textContent = `Result in ${answer.title} ${answer.verdict.version}`;
  byId("verdict").replaceChildren(verdictLine(answer.verdict, answer.input));
  byId("details").replaceChildren(...details(answer));
  byId("versions").replaceChildren(
    ...answer.versions.map((verdict) => {
      const firstLine = verdictLine({ ...verdict, summary: verdict.summary.split("\n")[0] });
      const card = html("div", {}, html("b", {}, `${answer.title} ${verdict.version}`), firstLine);
      if (verdict.version === answer.verdict.version) card.setAttribute("aria-current", "true");
      return card;
    }),
  );
  byId("translations").replaceChildren(...answer.translations.map(translationLine));
  if (answer.picture.length) drawPicture(answer);
}

/** @param {Answer | {problem: string}} answer */
function showSolution(answer) {
  byId("use-solution").toggleAttribute("disabled", "problem" in answer);
  if ("problem" in answer) {
    byId("solution").replaceChildren(problemLine(answer));
    return;
  }
  const { pad, verdict, input, fix, fixedCode } = answer;
  byId("solution").replaceChildren(
    html("div", { class: "summary" }, "pad = ", html("b", {}, pad)),
    fix ? html("div", { class: "error" }, fix) : verdictLine(verdict, input),
    fixedCode && html("code", {}, fixedCode),
    noteList(answer.notes),
  );
}

/** @param {Rules} rules */
function start(rules) {
  const controls = /** @type {NodeListOf<HTMLInputElement>} */ (
    document.querySelectorAll("input, select, textarea")
  );
  const fields = Object.fromEntries([...controls].map((control) => [control.name, control]));
  const values = () => Object.fromEntries([...controls].map(({ name, value }) => [name, value]));
  const frameworks = rules.frameworks();
  fields.framework.append(...frameworks.map(({ name, title }) => html("option", { value: name }, title)));
  const defaults = values();

  function link() {
    const always = ["shape", "pad", "mode"];
    const changed = Object.entries(values()).filter(
      ([name, value]) => always.includes(name) || value !== defaults[name],
    );
    return `#${new URLSearchParams(changed)}`.replaceAll("%2C", ",");
  }

  function showFramework() {
    const { order, versions, modes } =
      frameworks.find(({ name }) => name === fields.framework.value) ?? frameworks[0];
    byId("order").textContent = order;
    fields.version.placeholder = versions[versions.length - 1];
    byId("known-versions").replaceChildren(...versions.map((value) => html("option", { value })));
    byId("modes").replaceChildren(
      ...modes.map((mode) => {
        const button = html("button", { type: "button" }, mode);
        button.addEventListener("click", () => change(fields.mode, mode));
        return button;
      }),
    );
  }

  function update() {
    const answer = rules.calculate(values(), false);
    showAnswer(answer);
    showSolution(rules.calculate(values(), true));
    for (const button of byId("modes").children) {
      button.setAttribute("aria-pressed", `${"mode" in answer && button.textContent === answer.mode}`);
    }
    fields.pad.style.height = "0";
    fields.pad.style.height = `${fields.pad.scrollHeight + 2}px`;
    byId("convolution").hidden = fields.goal.value !== "same";
    byId("placing").hidden = fields.goal.value === "same";
  }

  /** Sets the fields that a pasted call settles, but for those that a link gave. */
  function followCall(linked = new URLSearchParams()) {
    for (const [name, value] of Object.entries(rules.choices(fields.pad.value))) {
      if (!value || linked.has(name) || fields[name].value === value) continue;
      fields[name].value = value;
      if (name === "framework" && !linked.has("version")) fields.version.value = "";
    }
  }

  function change(field = fields.pad, value = field.value) {
    if (field.value !== value) field.value = value;
    const framework = fields.framework.value;
    if (field === fields.pad) followCall();
    if (field === fields.framework || fields.framework.value !== framework) showFramework();
    update();
    history.replaceState(null, "", link());
  }

  function restore() {
    const linked = new URLSearchParams(location.hash.slice(1));
    for (const control of controls) {
      control.value = linked.get(control.name) ?? defaults[control.name];
      if (control instanceof HTMLSelectElement && !control.value) control.selectedIndex = 0;
    }
    followCall(linked);
    showFramework();
    update();
  }

  for (const control of controls) {
    filled(control, { autocomplete: "off", autocapitalize: "off", spellcheck: "false" }, []);
    control.addEventListener("input", () => change(control));
  }
  byId("use-solution").addEventListener("click", () => {
    const solution = rules.calculate(values(), true);
    if ("pad" in solution) change(fields.pad, solution.pad);
  });
  for (const id of ["use-solution", "examples"]) {
    byId(id).addEventListener("click", ({ target }) => {
      const acted = target instanceof Element && target.closest("a, button");
      if (acted) byId("verdict").scrollIntoView({ block: "center" });
    });
  }
  copyOnClick(byId("copy-link"), () => new URL(link(), location.href).href);
  addEventListener("hashchange", restore);
  restore();
}

loadRules().then(start, (error) => {
  byId("verdict").textContent = `This browser cannot run the calculator's WebAssembly: ${error}`;
});
