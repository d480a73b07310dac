"use strict";
// Case text reaches the page only as text nodes, through `make`.

const PAGE = 50;
const LARGEST_DIFF = 1e6;
const BY_URGENCY = [
  "conflicts", "rejected", "failed", "updated", "archived", "kept", "missing", "skipped", "created",
];
const VERDICTS = { ok: "Nothing needs attention.", attention: "Needs attention.", stopped: "Stopped." };

const $ = (id) => document.getElementById(id);
const report = JSON.parse($("data").textContent);
const number = (count) => count.toLocaleString("en");

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

function drawChart(chart, bars) {
  const most = Math.max(...bars.map(([, count]) => count));
  for (const [name, count, tone] of bars) {
    const bar = make("div", `bar ${tone}`);
    bar.style.width = `${(100 * count) / most}%`;
    chart.append(make("span", "", name), make("div", "", bar), make("span", "count", number(count)));
  }
}

// Gives runs of [side, text], where side is "both", "old" or "new".
function diffWords(before, after) {
  const words = (text) => text.match(/\s+|[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]|[\p{L}\p{N}\p{M}]+|[^]/gu) ?? [];
  const [a, b] = [words(before), words(after)];
  let start = 0, end = 0;
  while (start < Math.min(a.length, b.length) && a[start] === b[start]) start++;
  while (end < Math.min(a.length, b.length) - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [x, y] = [a.slice(start, a.length - end), b.slice(start, b.length - end)];

  const runs = [];
  const add = (side, text) => {
    if (runs.at(-1)?.[0] === side) runs.at(-1)[1] += text;
    else if (text) runs.push([side, text]);
  };
  add("both", a.slice(0, start).join(""));
  let i = 0, j = 0;
  if (x.length * y.length <= LARGEST_DIFF) {
    const common = Array.from({ length: x.length + 1 }, () => new Uint16Array(y.length + 1));
    // Spaces alone do not count as common, or they would chop one rewritten phrase into many.
    const matches = (m, n) => x[m] === y[n] && (x[m].trim() || x[m + 1] === y[n + 1] || x[m - 1] === y[n - 1]);
    for (let m = x.length - 1; m >= 0; m--)
      for (let n = y.length - 1; n >= 0; n--)
        common[m][n] = matches(m, n) ? common[m + 1][n + 1] + 1 : Math.max(common[m + 1][n], common[m][n + 1]);
    while (i < x.length && j < y.length) {
      if (matches(i, j)) add("both", (j++, x[i++]));
      else if (common[i + 1][j] >= common[i][j + 1]) add("old", x[i++]);
      else add("new", y[j++]);
    }
  }
  add("old", x.slice(i).join(""));
  add("new", y.slice(j).join(""));
  add("both", a.slice(a.length - end).join(""));
  return runs;
}

function drawValue(runs, tags) {
  const shown = runs.filter(([side]) => side === "both" || tags[side]);
  if (!shown.length) return make("div", "quiet", "(empty)");
  return make("div", "value", shown.map(([side, text]) => (side === "both" ? text : make(tags[side], "", text))));
}

function drawChange([field, before, after], outcome) {
  const runs = outcome === "created" ? [["both", after ?? "null"]] : diffWords(before ?? "", after ?? "");
  const side = (title, tags) => make("div", "", make("div", "quiet", title), drawValue(runs, tags));
  const content = outcome === "conflicts" || outcome === "kept"
    ? make("div", "sides", side("In the target", { old: "mark" }), side("In the source", { new: "mark" }))
    : drawValue(runs, { old: "del", new: "ins" });
  return make("div", "change", make("span", "quiet", field), content);
}

function drawEntry(entry) {
  const place = make(entry.link ? "a" : "span", entry.link ? "" : "quiet", entry.place);
  if (entry.link) Object.assign(place, { href: entry.link, rel: "noreferrer" });
  const title = entry.outcome === "conflicts" ? "conflict" : entry.outcome;
  const article = make(
    "article",
    entry.outcome,
    make("h3", "", make("b", "", title), make("span", "", entry.key), place),
    entry.about && make("p", "quiet", entry.about),
    entry.reason && make("p", "", entry.reason[0].toUpperCase() + entry.reason.slice(1) + "."),
    entry.original && make("pre", "value", entry.original),
    (entry.changes ?? []).map((change) => drawChange(change, entry.outcome)),
  );
  article.tabIndex = -1;
  return article;
}

let matching = [];

function showMore() {
  const from = $("entries").childElementCount;
  const articles = matching.slice(from, from + PAGE).map(drawEntry);
  $("entries").append(...articles);
  const shown = from + articles.length;
  $("shown").textContent = `Showing ${number(shown)} of ${number(matching.length)}. Unchanged rows are not listed.`;
  $("more").hidden = shown === matching.length;
  return articles[0];
}

function applyFilter() {
  const [text, outcome] = [$("filter").value.trim().toLowerCase(), $("outcome").value];
  const textOf = (entry) =>
    (entry.text ??= [entry.key, entry.place, entry.reason, entry.about, entry.original, entry.changes]
      .flat(2).join("\n").toLowerCase());
  matching = report.entries.filter(
    (entry) => (!outcome || entry.outcome === outcome) && (!text || textOf(entry).includes(text)),
  );
  $("entries").replaceChildren();
  showMore();
}

function drawSummary() {
  const { read, ...counts } = report.counts;
  document.title = $("title").textContent = report.title;
  $("verdict").className = report.status;
  $("verdict").textContent = `${VERDICTS[report.status]} ${number(read)} rows read.`
    + (report.dryRun ? " Nothing was written: this is what a sync would do." : "");
  $("messages").append(...report.messages.slice(0, 200).map((message) => make("li", "", message)));

  const outcomes = Object.entries(counts).filter(([, count]) => count);
  drawChart($("outcomes"), outcomes.map(([name, count]) => [name, count, name]));
  drawChart($("categories"), report.categories.map(([name, count]) => [name, count, "category"]));
  $("categories-section").hidden = !report.categories.length;
  if (report.categoryCount > report.categories.length)
    $("categories-title").append(` (the ${report.categories.length} largest of ${number(report.categoryCount)})`);

  $("runs-section").hidden = report.runs.length < 2;
  for (const [job, source, target, status, rows] of report.runs) {
    const cells = [job, `${source} → ${target}`, `${number(rows)} read`].map((text) => make("td", "", text));
    $("runs").append(make("tr", "", cells, make("td", status, status)));
  }
  for (const name of BY_URGENCY) if (counts[name]) $("outcome").append(new Option(name, name));
}

report.entries.sort((one, other) => BY_URGENCY.indexOf(one.outcome) - BY_URGENCY.indexOf(other.outcome));
drawSummary();
applyFilter();
$("filter").addEventListener("input", applyFilter);
$("outcome").addEventListener("change", applyFilter);
$("more").addEventListener("click", () => showMore()?.focus());
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== $("filter")) {
    event.preventDefault();
    $("filter").focus();
  }
});
