// Every gene of the data, as lookup.py packs them. A gene is its place in `ids`.

const withoutVersion = (name) => name.replace(/^(ens[a-z]*\d+)\.\d+$/, "$1");
const asKey = (name) => withoutVersion(name.toLowerCase());

class Genes {
  constructor(data) {
    Object.assign(this, data ?? { ids: [], symbols: [], sections: [] });
    this.byName = new Map();
    this.ids.forEach((id, gene) => {
      for (const key of new Set([id, this.symbols[gene] || id].map(asKey))) {
        if (!this.byName.has(key)) this.byName.set(key, []);
        this.byName.get(key).push(gene);
      }
    });
  }

  // Those whose whole id or symbol this is, in any case.
  named(name) {
    return this.byName.get(asKey(name)) ?? [];
  }

  startingWith(name, most) {
    const start = asKey(name), keys = [...this.byName.keys()].filter((key) => key.startsWith(start));
    keys.sort((a, b) => a.length - b.length);
    return [...new Set(keys.slice(0, most).flatMap((key) => this.byName.get(key)))].slice(0, most);
  }

  label(gene) {
    const id = this.ids[gene], symbol = this.symbols[gene];
    return symbol ? `${symbol} (${id})` : id;
  }
}

// The names in what was typed. One may hold spaces or commas, if it is known.
function splitNames(text, isKnown) {
  const split = (part, gaps) => (isKnown(part.trim()) ? [part.trim()] : part.split(gaps));
  const names = split(text, /[,;]/).flatMap((part) => split(part, /\s+/));
  return [...new Set(names.filter(Boolean))];
}
