// Saves a chart as a file. Its SVG is complete in itself, so nothing of the page has to go with it.
const PNG_SCALE = 4; // Over 300 dots an inch at the width of a page's text.

async function asPng(chart, text) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = PNG_SCALE * chart.viewBox.baseVal.width;
  canvas.height = PNG_SCALE * chart.viewBox.baseVal.height;
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

async function save(chart, format) {
  const text = `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(chart)}`;
  const file = format === "png" ? await asPng(chart, text) : new Blob([text], { type: "image/svg+xml" });
  const words = `${document.body.dataset.place} ${chart.getAttribute("aria-label")}`.match(/[\p{L}\p{M}\p{N}]+/gu);
  const link = document.createElement("a");
  link.download = `${words.join("-").slice(0, 80)}.${format}`;
  link.href = URL.createObjectURL(file);
  link.click();
}

for (const button of document.querySelectorAll(".save button")) {
  button.addEventListener("click", () => save(button.closest("figure").querySelector("svg"), button.value));
}
document.documentElement.classList.add("scripted");
