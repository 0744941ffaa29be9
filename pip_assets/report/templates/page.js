// Filters and shortens lists, and keeps the selection in the address. Without it, the page shows everything.
"use strict";
document.documentElement.classList.add("scripted");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [place, source, severity, search] = ["place", "source", "severity", "search"].map((id) =>
  document.getElementById(id),
);
const fields = [place, source, severity, search].filter(Boolean);
const count = (number) => number.toLocaleString("en-US");
const FEW_FINDINGS = 30;

// A list is an element with data-page. Its items have data-in: a country's code, "region-" and a
// region's code, or "" for all countries.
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
const isBlocking = (list) => list.element.dataset.severity === "blocks";
const countries = new Map(all("#countries option").map((option) => [option.value, option]));
const regions = new Map(all("#place [data-codes]").map((option) => [option.value, option]));
const regionOf = (code) => `region-${countries.get(code)?.dataset.region}`;
// These words are looked for in data-is. A message may have one for another reason, or lack it.
const STATUSES = ["valid", "invalid", "withheld", "admitted", "pinned", "new"];
// Lower case without accents, and a space before each word.
const plain = (text) =>
  ` ${text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim()}`;

function wantedIn(list) {
  const chosen = place?.value && (place.selectedOptions[0].dataset.codes ?? place.value);
  const codes = chosen ? new Set(["", ...chosen.split(" ").flatMap((code) => [code, regionOf(code)])]) : null;
  const items = list.items.filter((item) => !codes || codes.has(item.dataset.in));
  if (!isFindings(list)) return items;
  const kind = list.element.dataset;
  if (source.value && source.value !== kind.source) return [];
  if (severity.value && severity.value !== kind.severity) return [];
  // "Papua New Guinea" is a country, and no search for new warnings.
  const isName = [...countries.values()].some((each) => plain(each.text).includes(plain(search.value)));
  const words = search.value.split(/\s+/).filter(Boolean);
  const tests = words.map((word) => testFor(word, isName && words.length > 1));
  const heading = `${kind.words} ${kind.severity} ${list.element.querySelector(".title").textContent}`;
  return items.filter((item) => tests.every((test) => test(item, searched(item, heading))));
}

function searched(item, heading) {
  const country = countries.get(item.dataset.in);
  const names = [country?.text, country?.dataset.region, regions.get(regionOf(item.dataset.in))?.text];
  const own = () => [...all("b, .id, .said", item).map((part) => part.textContent), item.dataset.is];
  return (item.searched ??= `${plain([heading, ...names, ...own()].join(" "))} `);
}

// A word matches the start of a word. A country's code does not, or THA would find "that".
function testFor(word, isOfName) {
  const [start, code] = [plain(word), word.toUpperCase()];
  if (!isOfName && STATUSES.includes(start.trim())) return (item) => ` ${item.dataset.is} `.includes(`${start} `);
  if (!countries.has(code)) return (_, text) => text.includes(start);
  return (item, text) => item.dataset.in === code || (word !== code && text.includes(`${start} `));
}

function show(list) {
  const wanted = (list.wanted = wantedIn(list));
  const shown = new Set(list.whole ? wanted : wanted.slice(0, list.limit));
  for (const item of list.items) item.hidden = !shown.has(item);
  const isLong = wanted.length > list.limit;
  list.note.textContent = wanted.length
    ? `Showing ${count(shown.size)} of ${count(wanted.length)}.`
    : (list.element.dataset.empty ?? "Nothing here for this country or region.");
  list.button.textContent = list.whole ? "Show fewer" : "Show all";
  list.button.hidden = !isLong;
  list.note.parentNode.hidden = !isLong && wanted.length > 0;
  if (list.element.matches(".group")) {
    list.element.hidden = !wanted.length;
    list.element.querySelector(".count").textContent = count(wanted.length);
    const fresh = wanted.filter((item) => item.querySelector(".tag.new")).length;
    for (const tag of all("summary .tag.new", list.element)) {
      Object.assign(tag, { textContent: `${count(fresh)} new`, hidden: !fresh });
    }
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
  const sum = (some, key) => some.reduce((total, group) => total + group[key].length, 0);
  const [found, total] = [sum(groups, "wanted"), sum(groups, "items")];
  document.getElementById("found").textContent = found
    ? `${count(found)} of ${count(total)} match`
    : "No finding matches.";
  for (const group of groups) group.element.open = found <= FEW_FINDINGS || isBlocking(group);
  const blocking = groups.filter(isBlocking);
  const unseen = sum(blocking, "items") - sum(blocking, "wanted");
  const notice = document.getElementById("hidden-blockers");
  notice.hidden = !unseen;
  notice.firstChild.textContent = `This selection hides ${count(unseen)} blocker${unseen === 1 ? "" : "s"}.`;
}

function filterAll() {
  lists.filter((list) => !isFindings(list)).forEach(show);
  filterFindings();
  for (const region of all(".grid tbody")) region.hidden = !region.querySelector("[data-in]:not([hidden])");
  for (const table of all(".card details")) table.open = table.parentNode.dataset.in === place.value;
  const changes = document.getElementById("every-change");
  if (changes && place?.value) changes.open = true;
  // A ranking with nothing for this place gives way to one that has something.
  const hasBars = (radio) => lists.find((list) => list.element.dataset.view === radio.value).wanted.length;
  const views = all("[name=change]").filter(hasBars);
  if (views.length && !views.some((radio) => radio.checked)) views[0].checked = true;
  setTabStop(gridLinks()[0]);
}

// The address is #ANCHOR&place=CODE&search=WORDS, and any part may be absent.
function address(anchor) {
  const chosen = fields.filter((field) => field.value).map((field) => [field.id, field.value]);
  return `#${[anchor, new URLSearchParams(chosen).toString()].filter(Boolean).join("&")}`;
}
const anchorOf = (hash) => /^#([^&=]*)(?:&|$)/.exec(hash)?.[1] ?? "";

function follow() {
  const [anchor, chosen] = [anchorOf(location.hash), new URLSearchParams(location.hash.slice(1))];
  if (anchor.startsWith("country-")) chosen.set("place", anchor.slice("country-".length).toUpperCase());
  for (const field of fields) {
    field.value = chosen.get(field.id) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  const target = document.getElementById(anchor.startsWith("country-") ? `country-${place?.value}` : anchor);
  const group = lists.find((list) => list.element === target);
  if (group) group.whole = true;
  filterAll();
  if (group) target.open = true;
  if (!target) return;
  target.scrollIntoView();
  if (!group) target.tabIndex = -1;
  (group ? target.querySelector("summary") : target).focus({ preventScroll: true });
}

function remember() {
  const anchor = anchorOf(location.hash);
  history.replaceState(null, "", address(/^(country|kind)-/.test(anchor) ? "" : anchor));
}

place?.addEventListener("change", () => {
  // Sections above this one change their height, which would move the reader.
  const reading = all("section").findLast((section) => section.getBoundingClientRect().top < innerHeight / 2);
  filterAll();
  history.replaceState(null, "", address(reading?.previousElementSibling ? reading.id : ""));
  if (reading?.previousElementSibling) reading.scrollIntoView();
});
for (const field of [source, severity, search]) {
  field?.addEventListener("input", () => {
    filterFindings();
    remember();
  });
}
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if ("whole" in link.dataset) for (const list of lists.filter(isBlocking)) list.whole = true;
  // Other links count the whole release, so they lead to the whole of it.
  history.pushState(null, "", link.closest("nav, header") ? address(link.hash.slice(1)) : link.hash);
  follow();
});
addEventListener("hashchange", follow);
// Also on pageshow, since a browser refills the fields when the reader comes back to the page.
addEventListener("pageshow", follow);

// The grid's countries are one tab stop.
const gridLinks = () => all(".grid tr:not([hidden]) a");
function setTabStop(link) {
  for (const each of all(".grid a")) each.tabIndex = each === link ? 0 : -1;
}
document.querySelector(".grid")?.addEventListener("keydown", (event) => {
  const links = gridLinks();
  const at = links.indexOf(event.target);
  const next = links[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: links.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  setTabStop(next);
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
});

for (const command of all(".command")) {
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  command.append(button);
  button.addEventListener("click", async () => {
    // Where the clipboard is refused, the selection is left for the reader to copy.
    getSelection().selectAllChildren(command.firstChild);
    const copied = navigator.clipboard?.writeText(command.firstChild.textContent);
    button.textContent = (await copied?.then(() => "Copied", () => null)) ?? "Ctrl+C";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

addEventListener("beforeprint", () => {
  for (const list of lists.filter(isBlocking)) list.element.open = true;
  const chosen = fields.filter((field) => field.value).map((f) => f.selectedOptions?.[0].text ?? `“${f.value}”`);
  document.getElementById("narrowed").textContent = chosen.length
    ? `Apart from the verdict and the blockers, this print is narrowed to: ${chosen.join(", ")}.`
    : "";
});

// Whatever is scrolled to must clear the bar, whose links wrap on a narrow screen.
const bar = document.querySelector(".bar");
const measureBar = () => document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);
addEventListener("resize", measureBar);
measureBar();
follow();
for (const frame of all(".frame")) frame.scrollLeft = frame.scrollWidth;
