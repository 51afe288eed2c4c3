// The table of pairs and its plot, which follows the mouse, the keyboard and the search.

const ROW_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

function showPair(data, pair) {
  const names = pair?.genes.map((gene) => data.genes[gene].name).join(" and ");
  document.getElementById("scatter-title").textContent = names ?? "None of these pairs matches the search";
  document.getElementById("scatter").replaceChildren(...(pair ? drawPair(data, pair) : []));
}

// The browser's own scrolling would leave the row under the table's heading.
function revealRow(table, row) {
  const frame = table.parentElement, top = row.offsetTop - table.tHead.offsetHeight;
  const bottom = row.offsetTop + row.offsetHeight - frame.clientHeight;
  frame.scrollTop = Math.min(Math.max(frame.scrollTop, bottom), top);
}

// Only the chosen row is a tab stop; the arrow keys reach the others.
function makeExplorer(table, data) {
  const body = table.tBodies[0], rows = [...body.rows];
  const choose = (chosen) => {
    for (const row of rows) {
      row.tabIndex = row === chosen ? 0 : -1;
      row.ariaCurrent = row === chosen ? "true" : null;
    }
    showPair(data, data.pairs[rows.indexOf(chosen)]);
    if (chosen) revealRow(table, chosen);
  };
  body.addEventListener("focusin", (event) => {
    choose(event.target);
    // In a window too low for both, the row wins.
    for (const node of [document.getElementById("scatter"), event.target]) node.scrollIntoView({ block: "nearest" });
  });
  body.addEventListener("keydown", (event) => {
    if (!(event.key in ROW_STEPS)) return;
    event.preventDefault();
    const shown = [...body.rows].filter((row) => !row.hidden);
    const wanted = shown.indexOf(event.target) + ROW_STEPS[event.key];
    shown[Math.min(Math.max(wanted, 0), shown.length - 1)].focus();
  });
  table.addEventListener("searched", (event) => choose(event.detail));
  choose(rows[0]);
}
