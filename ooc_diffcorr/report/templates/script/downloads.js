// Taking figures and tables out of the page.

const PNG_SCALE = 3; // about 300 dots an inch

function save(name, url) {
  html("a", { href: url, download: name }).click();
}

function saveText(name, text) {
  save(name, URL.createObjectURL(new Blob([text], { type: "text/tab-separated-values" })));
}

async function savePng(name, svgUrl) {
  const image = html("img", { src: svgUrl });
  await image.decode();
  const size = { width: PNG_SCALE * image.naturalWidth, height: PNG_SCALE * image.naturalHeight };
  const canvas = html("canvas", size), context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, size.width, size.height);
  context.drawImage(image, 0, 0, size.width, size.height);
  canvas.toBlob((blob) => save(name, URL.createObjectURL(blob)));
}

// `name` and `svgUrl` are functions, since the scatter plot changes.
function imageButtons(name, svgUrl) {
  return html("p", { class: "tools" },
    button("SVG", () => save(`${name()}.svg`, svgUrl())),
    button("PNG", () => savePng(`${name()}.png`, svgUrl())));
}

function offerDownloads(unpacked) {
  for (const figure of document.querySelectorAll("figure")) {
    figure.append(imageButtons(() => figure.dataset.name, () => figure.querySelector("img").src));
  }
  const title = document.getElementById("scatter-title");
  const scatter = () => joinPanels([...document.getElementById("scatter").children]);
  title?.parentElement.append(imageButtons(() => title.textContent, scatter));
  for (const node of document.querySelectorAll("[data-file]")) {
    const name = node.dataset.file;
    node.addEventListener("click", async () => saveText(name, (await unpacked).files[name]));
  }
}
