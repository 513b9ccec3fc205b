"use strict";
// web/dom.js - makes elements and words numbers. Text only ever becomes text nodes and attribute values, so no name can
// act as markup. The script's files are joined in the order of bundled.c, and share one scope.

// A function among the attributes listens for the event of its name. What is null, undefined or false is left out.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") for (const property in value) element.style.setProperty(property, value[property]);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function replace(element, ...children) {
  element.replaceChildren();
  return fill(element, {}, children);
}

const wholeNumbers = new Intl.NumberFormat("en");
const count = (number) => wholeNumbers.format(number);
const counted = (number, one, several = `${one}s`) => `${count(number)} ${number === 1 ? one : several}`;
const percent = (part, whole) =>
  part > 0 && 200 * part < whole ? "under 1%" : `${whole ? Math.round((100 * part) / whole) : 0}%`;
const share = (part, whole) => `${(100 * part) / whole}%`;
const fixed = (number, digits) => (number === null ? "" : number.toFixed(digits));
const phrases = (...parts) => parts.filter(Boolean).join(" · ");
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

const card = (title, tools, ...children) =>
  html("section", { class: "card" }, html("header", {}, html("h2", {}, title), tools), children);

const swatch = (colour) => html("i", { class: "swatch", style: { background: colour } });

// Of pairs of a colour and what it stands for.
const legend = (keys) =>
  html("ul", { class: "legend" }, keys.map(([colour, meaning]) => html("li", {}, swatch(colour), meaning)));

// Of pairs of a name and a value; those without a value are left out.
const facts = (pairs) =>
  html("dl", { class: "facts" },
    pairs.map(([name, value]) => value && html("div", {}, html("dt", {}, name), html("dd", {}, value))));

// Buttons of which one is pressed. `choose` is called with the index of each that the user presses.
function switcher(label, names, chosen, choose) {
  const press = (index) => buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
  const buttons = names.map((name, index) =>
    html("button", { click: () => { press(index); choose(index); } }, name));
  press(chosen);
  return html("div", { class: "switcher", role: "group", "aria-label": label }, buttons);
}
