// Building the page. Text only ever becomes text nodes, never markup.
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {Element} T
 * @param {T} node
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => HTMLElement} */
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * @param {HTMLElement} button
 * @param {() => string} text
 */
function copyOnClick(button, text) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = "Copied";
    } catch {
      button.textContent = "Blocked";
    }
    setTimeout(() => (button.textContent = label), 1500);
  });
  return button;
}

/**
 * A titled line of code with a copy button.
 * @param {string} title
 * @param {string} code
 */
function snippet(title, code) {
  const button = html("button", { type: "button", "aria-label": `Copy: ${title}` }, "Copy");
  const parts = [html("b", {}, title), html("code", {}, code), copyOnClick(button, () => code)];
  return html("div", { class: "snippet" }, ...parts);
}
