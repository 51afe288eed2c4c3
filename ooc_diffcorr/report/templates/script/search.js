// Searching a table. Names match exactly. Only text that names nothing is sought within names.

function describeRow(row) {
  const geneFields = [...row.querySelectorAll("[data-gene]")];
  const texts = [...row.querySelectorAll(".name")].map((field) => field.dataset.whole ?? field.textContent);
  const ids = geneFields.map((field) => field.dataset.gene);
  return {
    row,
    ids,
    names: new Set(texts.flatMap((text) => [text, ...text.split(", ")]).map(asKey)),
    text: [...ids, ...geneFields.map((field) => field.textContent), ...texts].join("\n").toLowerCase(),
  };
}

function rowsNaming(name, rows, genes) {
  const found = genes.named(name), ids = found.map((gene) => genes.ids[gene]);
  const keys = [name, ...ids, ...found.map((gene) => genes.symbols[gene])].filter(Boolean).map(asKey);
  return rows.filter((row) => row.ids.some((id) => ids.includes(id)) || keys.some((key) => row.names.has(key)));
}

// For each row that matches, how many of the names it has; and the names that no row has.
function findRows(text, rows, genes) {
  const isKnown = (name) => genes.named(name).length || rows.some((row) => row.names.has(asKey(name)));
  const names = splitNames(text, isKnown), hits = new Map(), missing = [];
  const exact = names.some(isKnown);
  const containing = () => rows.filter((row) => row.text.includes(text.toLowerCase()));
  for (const name of names) {
    const matching = exact ? rowsNaming(name, rows, genes) : containing();
    for (const { row } of matching) hits.set(row, (hits.get(row) ?? 0) + 1);
    if (!matching.length) missing.push(name);
  }
  return { hits, missing, exact };
}

// Tells the table "searched", with the row that matches most of the names.
function makeSearchable(table, genes) {
  const listing = table.closest(".listing"), box = listing.querySelector("input");
  const rows = [...table.tBodies[0].rows].map(describeRow), ofGenes = rows[0]?.ids.length > 0;
  const search = () => {
    const text = box.value.trim(), { hits, missing, exact } = findRows(text, rows, genes);
    for (const { row } of rows) row.hidden = text !== "" && !hits.has(row);
    const status = `${hits.size} of ${rows.length} rows ${exact ? "match" : "contain"} “${shorten(text, 60)}”`;
    listing.querySelector("[role=status]").textContent = text && status;
    listing.classList.toggle("searched", text !== "");
    // A gene that is in no row gets its answer here, unless the look-up has just given it.
    const answered = document.getElementById("lookup-search")?.value === box.value;
    const asked = missing.filter((name) => !answered && (ofGenes || genes.named(name).length));
    listing.querySelector(".answers").replaceChildren(...answersFor(genes, asked));
    table.parentElement.scrollTop = 0;
    const shown = [...table.tBodies[0].rows].filter((row) => !row.hidden);
    const [best] = shown.sort((a, b) => (hits.get(b) ?? 0) - (hits.get(a) ?? 0));
    table.dispatchEvent(new CustomEvent("searched", { detail: best }));
  };
  box.addEventListener("input", search);
  if (box.value) search();
}
