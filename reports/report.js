// Draws the page from its data. Text only ever goes in as a text node, never as markup.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const {snapshot, summary} = report;
const find = selector => document.querySelector(selector);
const collator = new Intl.Collator("en", {numeric: true});

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(child => child || child === 0));
  return node;
}

const tag = word => element("span", `tag ${word}`, word);
const faint = text => text && element("p", "faint", text);
const count = number => number.toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const money = amount => amount?.toLocaleString("en", {minimumFractionDigits: 2, maximumFractionDigits: 2});
const moment = time => `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
const fullName = item => (item.namespace ? `${item.namespace}/` : "") + item.name;
const isStranded = volume => volume.state === "orphan" || volume.state === "leftover";

function size(bytes) {
  if (bytes === undefined) return "?";
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = bytes < 1 ? 3 : Math.min(Math.floor(Math.log2(bytes) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

function duration(seconds) {
  if (seconds === undefined) return "";
  const [length, unit] = [[86400, "d"], [3600, "h"]].find(([span]) => seconds >= 2 * span) ?? [60, "min"];
  return `${Math.floor(seconds / length)} ${unit}`;
}

// Gives a function that shows a list in the section a page at a time, so that any length stays quick.
function pager(section, pageSize, draw, describe) {
  const body = section.querySelector(".rows");
  const status = element("span", "faint");
  const more = element("button", "", "Show more");
  let items = [];
  function extend() {
    const shown = body.childElementCount;
    body.append(...items.slice(shown, shown + Math.max(pageSize, shown)).map(draw));
    more.hidden = body.childElementCount === items.length;
    status.textContent = (more.hidden ? "" : `${count(body.childElementCount)} of `) + describe(items);
  }
  more.onclick = extend;
  section.append(element("div", "foot", more, status));
  return list => {
    items = list;
    body.replaceChildren();
    extend();
  };
}

// A column is {label, style, key, cell}. What has no key comes last, in either direction.
function table(section, columns, sortedBy, pageSize, describe) {
  const show = pager(section, pageSize, item => element("tr", "", ...columns.map(column => {
    const cell = element("td", column.style, ...[(column.cell ?? column.key)(item)].flat());
    cell.dataset.label = column.label;
    return cell;
  })), describe);
  const firstDirection = column => column?.style === "number" ? -1 : 1;
  let sorted = columns.find(column => column.label === sortedBy);
  let direction = firstDirection(sorted);
  let items = [];

  function compare([a], [b]) {
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
  }
  function update(list) {
    items = list;
    columns.forEach(column => {
      column.head.ariaSort = column !== sorted ? null : direction > 0 ? "ascending" : "descending";
    });
    show(sorted ? items.map(item => [sorted.key(item), item]).sort(compare).map(([, item]) => item) : items);
  }
  for (const column of columns) {
    column.head = element("th", column.style, element("button", "", column.label));
    column.head.onclick = () => {
      direction = column === sorted ? -direction : firstDirection(column);
      sorted = column;
      update(items);
    };
  }
  section.querySelector("thead").append(element("tr", "", ...columns.map(column => column.head)));
  return update;
}

function matcher(input) {
  const words = input.value.toLowerCase().split(/\s+/);
  return (...texts) => {
    const text = texts.join(" ").toLowerCase();
    return words.every(word => text.includes(word));
  };
}

function drawHeader() {
  find("#cluster").textContent = snapshot.source === "dump" ? "in a dump" : `on ${snapshot.cluster ?? snapshot.server}`;
  const scope = snapshot.namespaces?.length ? ` \u00b7 only ${snapshot.namespaces.join(", ")}` : "";
  find("#origin").textContent = `Snapshot ${snapshot.id}, taken ${moment(snapshot.takenAt)}`
    + ` \u00b7 observed since ${moment(snapshot.observedSince)}${scope}`;
  const skipped = snapshot.skippedRules.length ? [`rules skipped: ${snapshot.skippedRules.join(", ")}`] : [];
  for (const [id, texts] of [["#gaps", [...snapshot.errors, ...skipped]], ["#notes", snapshot.notes]]) {
    find(id).hidden = texts.length === 0;
    find(`${id} ul`).append(...texts.map(text => element("li", "", text)));
  }
}

function drawTotals() {
  const tile = (figure, label, bad) => element("div", bad ? "card bad" : "card", element("b", "", figure), faint(label));
  const checked = (rule, number) => number === 0 && snapshot.skippedRules.includes(rule) ? "?" : count(number);
  const {strandedVolumes, strandedMonthlyCost, stuckSets, blockedWorkspaces, states} = summary;
  find("#totals").append(...[
    tile(size(summary.strandedBytes), `stranded in ${plural(strandedVolumes, "volume")}`, strandedVolumes),
    strandedMonthlyCost !== null && tile(money(strandedMonthlyCost), "a month, for that storage", strandedMonthlyCost),
    tile(checked("stuck-scale-out", stuckSets), stuckSets === 1 ? "StatefulSet stuck" : "StatefulSets stuck", stuckSets),
    tile(checked("blocked-workspace", blockedWorkspaces), blockedWorkspaces === 1 ? "workspace blocked" : "workspaces blocked", blockedWorkspaces),
    tile(count(summary.volumes), `${summary.volumes === 1 ? "claim" : "claims"} in all${states.unknown ? `, ${count(states.unknown)} unknown` : ""}`, states.unknown),
  ].filter(Boolean));
}

function drawTrend() {
  const svg = find("#trend svg");
  const caption = find("#trend p");
  const points = report.trend;
  const last = points.at(-1);
  if (points.length < 2) {
    svg.style.display = "none";
    caption.textContent = "The chart begins with the second complete scan.";
    return;
  }
  function shape(name, attributes, text) {
    const node = svg.appendChild(document.createElementNS(svg.namespaceURI, name));
    Object.entries(attributes).forEach(([key, value]) => node.setAttribute(key, value));
    node.textContent = text ?? "";
    return node;
  }
  svg.replaceChildren();
  const [left, right, top, bottom] = [64, svg.clientWidth - 8, 10, svg.clientHeight - 22];
  const peak = Math.max(...points.map(point => point.bytes)) || 2 ** 30;
  const unit = 1024 ** Math.floor(Math.log2(peak) / 10);
  const step = 10 ** Math.floor(Math.log10(peak / unit)) * unit;
  const ceiling = Math.ceil(peak / step) * step;
  const x = point => left + (right - left) * (point.at - points[0].at) / (last.at - points[0].at);
  const y = bytes => bottom - (bottom - top) * bytes / ceiling;
  for (const level of [0, ceiling / 2, ceiling]) {
    shape("line", {x1: left, x2: right, y1: y(level), y2: y(level)});
    shape("text", {x: left - 8, y: y(level) + 4, "text-anchor": "end"}, level ? size(level) : "0");
  }
  const label = point => moment(point.at * 1000).slice(0, last.at - points[0].at > 3 * 86400 ? 10 : 16);
  shape("text", {x: left, y: bottom + 18}, label(points[0]));
  shape("text", {x: right, y: bottom + 18, "text-anchor": "end"}, label(last));
  const curve = `M${points.map(point => `${x(point)} ${y(point.bytes)}`).join("L")}`;
  shape("path", {class: "area", d: `${curve}V${bottom}H${left}Z`});
  shape("path", {class: "curve", d: curve});
  const dot = shape("circle", {r: 4});
  function pick(point) {
    dot.setAttribute("cx", x(point));
    dot.setAttribute("cy", y(point.bytes));
    caption.textContent = `${moment(point.at * 1000)}: ${size(point.bytes)} in ${plural(point.volumes, "volume")}`;
  }
  svg.onpointermove = event => {
    const distance = point => Math.abs(x(point) - (event.clientX - svg.getBoundingClientRect().left));
    pick(points.reduce((best, point) => distance(point) < distance(best) ? point : best));
  };
  svg.onpointerleave = () => pick(last);
  pick(last);
}

function withCommand(text) {
  const at = text.indexOf("kubectl -n ");
  return at < 0 ? [text] : [text.slice(0, at), element("code", "", text.slice(at))];
}

function drawFinding(finding) {
  const lasted = finding.since && (Date.parse(snapshot.takenAt) - Date.parse(finding.since)) / 1000;
  const facts = [finding.cause && `Cause: ${finding.cause}`, lasted > 0 && `for ${duration(lasted)}`];
  return element("article", `card finding ${finding.severity}`,
    element("h3", "", `${finding.kind} ${fullName(finding)}`, tag(finding.rule), finding.severity === "critical" && tag("critical")),
    faint(facts.filter(Boolean).join(" \u00b7 ")),
    element("p", "", finding.message),
    finding.advice && element("p", "", element("strong", "", "Advice: "), ...withCommand(finding.advice)));
}

function drawFindings() {
  const nothing = snapshot.complete ? "Nothing is stuck or blocked." : "Nothing was found, but not everything was checked.";
  const describe = items => items.length > 1 ? plural(items.length, "finding") : items.length ? "" : nothing;
  const information = report.findings.filter(finding => finding.severity === "info");
  pager(find("#problems"), 10, drawFinding, describe)(report.findings.filter(finding => finding.severity !== "info"));
  pager(find("#information"), 5, drawFinding, describe)(information);
  find("#information").hidden = information.length === 0;
}

function evidence(volume) {
  const lines = [
    ...volume.holders.filter(holder => holder !== volume.reason),
    volume.onlyByName && `It goes only by name: ${volume.onlyByName}`,
    volume.neverBound && "It was never bound, so it holds no data.",
    volume.storageClass && `Storage class ${volume.storageClass}`,
    volume.createdAt && `Created ${moment(volume.createdAt)}`,
  ];
  return element("details", "", element("summary", "", volume.reason),
    ...lines.map(line => line && element("p", "", line)),
    element("p", "", element("code", "", `stranded explain ${fullName(volume)}`)));
}

function drawVolumes() {
  const owner = volume => volume.formerOwner && `${volume.formerOwner.kind} ${volume.formerOwner.name}`;
  const priced = report.volumes.some(volume => "monthlyCost" in volume);
  const update = table(find("#volumes"), [
    {label: "Claim", style: "name", key: fullName},
    {label: "State", style: "short", key: volume => volume.state, cell: volume => [tag(volume.state), faint(volume.class)]},
    {label: "Owner", style: "owner", key: volume => volume.contact ?? owner(volume), cell: volume => [volume.contact, faint(owner(volume))]},
    {label: "Size", style: "number", key: volume => volume.bytes, cell: volume => size(volume.bytes)},
    priced && {label: "A month", style: "number", key: volume => volume.monthlyCost, cell: volume => money(volume.monthlyCost)},
    {label: "Idle", style: "number", key: volume => volume.idleSeconds, cell: volume => duration(volume.idleSeconds)},
    {label: "Due", style: "short dated", key: volume => volume.dueAt, cell: volume => volume.dueAt?.slice(0, 10)},
    {label: "Evidence", style: "long", key: volume => volume.reason, cell: evidence},
  ].filter(Boolean), "Size", 25, items => `${plural(items.length, "claim")}, ${size(items.reduce((sum, item) => sum + (item.bytes ?? 0), 0))}`);

  const [search, state, volumeClass] = ["#search", "#state", "#class"].map(find);
  state.append(new Option(`All states (${count(summary.volumes)})`, ""), new Option(`Stranded (${count(summary.strandedVolumes)})`, "stranded"),
    ...Object.entries(summary.states).map(([name, claims]) => new Option(`${name} (${count(claims)})`, name)));
  volumeClass.append(new Option("All classes", ""), ...["workspace", "statefulset", "other"].map(name => new Option(name)));
  // Among many claims, the stranded ones would be lost.
  state.value = summary.strandedVolumes && summary.volumes > 25 ? "stranded" : "";
  function filter() {
    const matches = matcher(search);
    update(report.volumes.filter(volume =>
      (state.value === "stranded" ? isStranded(volume) : ["", volume.state].includes(state.value))
      && ["", volume.class].includes(volumeClass.value)
      && matches(fullName(volume), volume.state, volume.contact, owner(volume), volume.storageClass, volume.reason)));
  }
  search.oninput = state.onchange = volumeClass.onchange = filter;
  filter();
}

function bar(quota) {
  const part = (name, share) => {
    const node = element("i", name);
    node.style.width = `${100 * share / Math.max(1, quota.usedShare)}%`;
    return node;
  };
  return element("div", "bar", part("wanted", quota.usedShare - quota.strandedShare), part("stranded", quota.strandedShare));
}

function drawQuotas() {
  const percent = share => `${Math.round(100 * share)}%`;
  const update = table(find("#quotas"), [
    {label: "Quota", style: "name", key: fullName},
    {label: "Resource", key: quota => quota.resource},
    {label: "Used", style: "number", key: quota => quota.usedShare, cell: quota => `${quota.used} of ${quota.hard}`},
    {label: "Stranded", style: "number", key: quota => quota.strandedShare, cell: quota => quota.stranded && `${quota.stranded} (${percent(quota.strandedShare)})`},
    {label: "Share of the quota", style: "long", key: quota => -quota.usedShare, cell: bar},
  ], "Stranded", 10, items => plural(items.length, "limit"));
  const search = find("#quotas input");
  search.oninput = () => {
    const matches = matcher(search);
    update(report.quotas.filter(quota => matches(fullName(quota), quota.resource)).sort((a, b) => b.usedShare - a.usedShare));
  };
  search.oninput();
  find("#quotas").hidden = report.quotas.length === 0;
}

function drawActions() {
  const section = find("#actions");
  const heldBack = action => action.outcome === "skipped";
  table(section, [
    {label: "Object", style: "name", key: fullName},
    {label: "Action", style: "short", key: action => action.action},
    {label: "Outcome", style: "short", key: action => action.outcome, cell: action => [tag(action.outcome), faint(action.heldBy && `held by ${action.heldBy}`)]},
    {label: "Due", style: "short dated", key: action => action.dueAt, cell: action => action.dueAt?.slice(0, 10)},
    {label: "Reason", key: action => action.reason, cell: action => [...withCommand(action.reason ?? ""), faint(action.effect && `Later: ${action.effect}`)]},
  ], null, 25, items => items.length ? plural(items.length, "action") : "None. stranded clean shows what a cleanup would do.")(
    report.actions.sort((a, b) => heldBack(a) - heldBack(b)));
  section.querySelector("table").hidden = report.actions.length === 0;
}

[drawHeader, drawTotals, drawFindings, drawVolumes, drawQuotas, drawActions, drawTrend].forEach(draw => draw());
addEventListener("resize", drawTrend);
