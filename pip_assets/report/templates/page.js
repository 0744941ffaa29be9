// Filters and shortens lists. Without it, the page shows everything.
"use strict";
document.documentElement.classList.add("scripted");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [place, source, severity, search] = ["place", "source", "severity", "search"].map((id) =>
  document.getElementById(id),
);
const count = (number) => number.toLocaleString("en-US");
const FEW_FINDINGS = 30;

// A list is an element with data-page. Its items have data-in: a country's code, or "" for all countries.
const lists = all("[data-page]").map((element) => {
  const list = { element, items: all("[data-in]", element), limit: Number(element.dataset.page) };
  const more = element.appendChild(document.createElement("p"));
  more.className = "more";
  list.note = more.appendChild(document.createElement("span"));
  list.button = more.appendChild(document.createElement("button"));
  list.button.addEventListener("click", () => {
    list.whole = !list.whole;
    show(list);
    if (!list.whole) list.button.scrollIntoView({ block: "nearest" });
  });
  return list;
});
const isFindings = (list) => list.element.matches("#findings .group");

function wantedIn(list) {
  const codes = place?.value ? new Set(["", ...place.value.split(" ")]) : null;
  const items = list.items.filter((item) => !codes || codes.has(item.dataset.in));
  if (!isFindings(list)) return items;
  const kind = list.element.dataset;
  if (source.value && source.value !== kind.source) return [];
  if (severity.value && severity.value !== kind.severity) return [];
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const title = list.element.querySelector(".title").textContent;
  return items.filter((item) => {
    item.searched ??= `${title} ${item.textContent} ${countryNames.get(item.dataset.in) ?? ""}`.toLowerCase();
    return words.every((word) => item.searched.includes(word));
  });
}
const countryNames = new Map(all("#countries option").map((option) => [option.value, option.text]));

function show(list) {
  const wanted = (list.wanted = wantedIn(list));
  const shown = new Set(list.whole ? wanted : wanted.slice(0, list.limit));
  for (const item of list.items) item.hidden = !shown.has(item);
  const isLong = wanted.length > list.limit;
  list.note.textContent = wanted.length
    ? `Showing ${count(shown.size)} of ${count(wanted.length)}.`
    : "Nothing here for this country or region.";
  list.button.textContent = list.whole ? "Show fewer" : "Show all";
  list.button.hidden = !isLong;
  list.note.parentNode.hidden = !isLong && wanted.length > 0;
  if (list.element.matches(".group")) {
    list.element.hidden = !wanted.length;
    list.element.querySelector(".count").textContent = count(wanted.length);
  }
  if (list.element.matches(".ranking")) rescale([...shown]);
}

// The longest bar on show fills its column.
function rescale(movers) {
  const [left, right] = ["left", "right"].map((end) => Math.max(0, ...movers.map((m) => m.dataset[end])));
  for (const mover of movers) mover.querySelector("svg").setAttribute("viewBox", `${-left} 0 ${left + right} 10`);
}

function filterFindings() {
  const groups = lists.filter(isFindings);
  if (!groups.length) return;
  groups.forEach(show);
  const [found, total] = ["wanted", "items"].map((key) => groups.reduce((sum, g) => sum + g[key].length, 0));
  document.getElementById("found").textContent = found
    ? `${count(found)} of ${count(total)} shown`
    : "No finding matches.";
  for (const group of groups) group.element.open = found <= FEW_FINDINGS;
}

function filterAll() {
  lists.filter((list) => !isFindings(list)).forEach(show);
  filterFindings();
  for (const region of all(".grid tbody")) region.hidden = !region.querySelector("[data-in]:not([hidden])");
}

function reveal(card) {
  const list = lists.find((each) => each.items.includes(card));
  if (card.hidden) {
    list.whole = true;
    show(list);
  }
  card.querySelector("details").open = true;
}

place?.addEventListener("change", () => {
  // Sections above this one change their height, which would move the reader.
  const reading = all("section").findLast((section) => section.getBoundingClientRect().top < innerHeight / 2);
  filterAll();
  for (const card of all(".card")) card.querySelector("details").open = card.dataset.in === place.value;
  if (reading?.previousElementSibling) reading.scrollIntoView();
});
for (const field of [source, severity, search]) field?.addEventListener("input", filterFindings);
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#country-"]');
  if (link) reveal(document.getElementById(link.hash.slice(1)));
});
// On pageshow, since a browser refills the fields when the reader comes back to the page.
addEventListener("pageshow", filterAll);
filterAll();
for (const frame of all(".frame")) frame.scrollLeft = frame.scrollWidth;
