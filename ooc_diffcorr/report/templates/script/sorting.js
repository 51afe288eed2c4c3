// Sorting a table by a click on a heading.

const collator = new Intl.Collator("en", { numeric: true });

function compareFields(a, b, sign) {
  if (a.classList.contains("text")) return sign * collator.compare(a.textContent, b.textContent);
  const x = parseFloat(a.dataset.value), y = parseFloat(b.dataset.value);
  return isNaN(x) - isNaN(y) || sign * (x - y) || 0; // gaps go last
}

function makeSortable(table) {
  const body = table.tBodies[0], heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, column) => head.addEventListener("click", () => {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const rows = [...body.rows];
    body.append(...rows.sort((a, b) => compareFields(a.cells[column], b.cells[column], sign)));
    table.parentElement.scrollTop = 0;
  }));
}
