// What the results say of one gene.

const MOST_ANSWERS = 100, MOST_SUGGESTED = 6, PARTNERS_AT_FIRST = 8;

function lookUp(text) {
  const box = document.getElementById("lookup-search");
  box.value = text;
  box.dispatchEvent(new Event("input"));
  box.focus();
}

function geneButton(genes, gene, label = genes.symbols[gene] || genes.ids[gene]) {
  const node = button(label, () => lookUp(genes.ids[gene]));
  return fill(node, { class: "gene", title: genes.ids[gene] }, []);
}

function partnerItem(genes, partners, at) {
  const [odd, others] = [partners.oddR[at], partners.othersR[at]].map((r) => (r / 100).toFixed(2));
  const rest = genes.classes.length === 2 ? genes.classes[1] : "the others";
  const words = ` r = ${odd} in ${genes.classes[partners.odd[at]]}, ${others} in ${rest}`;
  return html("li", {}, geneButton(genes, partners.places[at]), html("span", { class: "hint" }, words));
}

function partnerList(genes, partners, gene) {
  const count = partners?.counts[gene];
  if (!count) return [];
  const start = partners.counts.slice(0, gene).reduce((sum, other) => sum + other, 0);
  const items = (length) => Array.from({ length }, (_, n) => partnerItem(genes, partners, start + n));
  const list = html("ul", { class: "partners" }, ...items(Math.min(count, PARTNERS_AT_FIRST)));
  if (count <= PARTNERS_AT_FIRST) return [" Its strongest partners:", list];
  const more = button(`Show the strongest ${count}`, () => {
    list.replaceChildren(...items(count));
    list.querySelectorAll("button")[PARTNERS_AT_FIRST].focus();
    more.remove();
  });
  return [" Its strongest partners:", list, fill(more, { class: "gene" }, [])];
}

function sectionFacts(genes, section, gene) {
  const sets = section.sets.filter(([, members]) => members.includes(gene)).map(([label]) => label);
  const sentence = sets.length ? `In ${sets.join("; ")}.` : section.sentences[gene];
  if (!sentence) return [];
  const partners = partnerList(genes, section.partners, gene);
  return [html("dt", {}, section.title), html("dd", {}, sentence, ...partners)];
}

function answerFor(genes, gene) {
  const facts = genes.sections.flatMap((section) => sectionFacts(genes, section, gene));
  return html("article", {}, html("h3", {}, genes.label(gene)), html("dl", {}, ...facts));
}

function answerForUnknown(genes, name) {
  const verdict = genes.complete
    ? "Not in this data."
    : "Not among the tested genes. These results do not say whether it was left out, or is not in the data.";
  const similar = genes.startingWith(name, MOST_SUGGESTED)
    .flatMap((gene, at) => [at ? ", " : " ", geneButton(genes, gene, genes.label(gene))]);
  const hint = similar.length ? [" Names that start so:", ...similar] : [];
  return html("article", { class: "unknown" }, html("h3", {}, name), html("p", {}, verdict, ...hint));
}

function answersFor(genes, names) {
  const answers = names.slice(0, MOST_ANSWERS).flatMap((name) => {
    const found = genes.named(name);
    return found.length ? found.map((gene) => answerFor(genes, gene)) : [answerForUnknown(genes, name)];
  });
  if (names.length <= MOST_ANSWERS) return answers;
  return [html("p", { class: "notice" }, `The first ${MOST_ANSWERS} of ${names.length} names.`), ...answers];
}

// The look-up also fills the search box of each table of genes.
function makeLookup(box, genes) {
  const answer = () => {
    const names = splitNames(box.value, (name) => genes.named(name).length);
    document.getElementById("answers").replaceChildren(...answersFor(genes, names));
    for (const table of document.querySelectorAll("table:has([data-gene])")) {
      const search = document.getElementById(`${table.id}-search`);
      search.value = box.value;
      search.dispatchEvent(new Event("input"));
    }
  };
  box.addEventListener("input", answer);
  if (box.value) answer();
}
