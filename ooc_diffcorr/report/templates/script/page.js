// Setting the page up. All that is printed is in place before the rest has been unpacked.

function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function setUp() {
  const tables = [...document.querySelectorAll("table")], pairData = document.getElementById("pair-data");
  tables.forEach(makeSortable);
  if (pairData) makeExplorer(document.getElementById("pair-table"), JSON.parse(pairData.textContent));
  unfoldForPrinting();
  const unpacked = unpack(document.getElementById("packed").textContent);
  offerDownloads(unpacked);

  const genes = new Genes((await unpacked).genes), lookup = document.getElementById("lookup-search");
  for (const table of tables) makeSearchable(table, genes);
  if (lookup) makeLookup(lookup, genes);
  document.body.classList.add("ready");
}

setUp();
