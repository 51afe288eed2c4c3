// Building elements. Names reach the page only as text nodes, so that they stay text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(label, onClick) {
  const node = html("button", { type: "button" }, label);
  node.addEventListener("click", onClick);
  return node;
}

// Cut in the middle, since names often differ only at the end.
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 7)}…${text.slice(-6)}` : text);
