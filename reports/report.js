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
const isStranded = volume => !volume.deletedAt && (volume.state === "orphan" || volume.state === "leftover");
const sum = (items, key) => items.reduce((total, item) => total + (item[key] ?? 0), 0);
const spaced = name => name.replaceAll("-", " ");
const shellWord = word => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

const TOTALS = Object.keys(summary.storage).filter((name, index) => index < 4 || summary.storage[name].volumes);
const STEPS = ["warned", "deleted", "purged"];
// A volume that has no PVC goes by the name of its last one.
const volumes = [...report.volumes, ...report.kept.map(volume => ({...volume, holders: [], total: volume.state, wasted: volume.bytes}))];
const title = volume => volume.formerClaim ?? fullName(volume);
const HELD_BY = {
  "archive": "no archive can be made",
  "class": "this class of PVC is not deleted", "configuration": "switched off in the configuration", "grace": "not unused for long enough",
  "incomplete-scan": "the scan is incomplete", "limits": "over the daily limit", "may-be-wanted": "may still be wanted",
  "notice": "its owner's notice is running", "only-by-name": "deleted only if you name it", "operator": "its operator has other sets",
  "opt-in": "its namespace has not opted in", "plan": "not in the reviewed plan", "quarantine": "waits for its quarantine",
  "re-check": "changed since the scan", "refused-before": "the server refused it", "reverted-before": "reverted once already",
  "unsafe": "not safe", "unsearched": "some custom resources cannot be read", "verdict": "not unused or stuck",
};

function groupBy(items, key) {
  const groups = new Map();
  items.forEach(item => groups.has(key(item)) ? groups.get(key(item)).push(item) : groups.set(key(item), [item]));
  return groups;
}

function button(label, action) {
  const node = element("button", "", label);
  node.type = "button";
  node.onclick = action;
  return node;
}

// A page that is opened from a file has no clipboard API in some browsers.
async function copy(text, source) {
  const label = source.textContent;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const field = document.body.appendChild(element("textarea", "", text));
    field.select();
    document.execCommand("copy");
    field.remove();
    source.focus();
  }
  source.textContent = "Copied";
  setTimeout(() => source.textContent = label === "Copied" ? "Copy" : label, 1500);
}

const command = text => element("span", "command", element("code", "", text), button("Copy", event => copy(text, event.target)));

function size(bytes) {
  if (bytes == null) return "?";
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
  status.role = "status";
  const more = element("button", "", "Show more");
  let items = [];
  function extend() {
    const shown = body.childElementCount;
    body.append(...items.slice(shown, shown + Math.max(pageSize, shown)).map(draw));
    more.hidden = body.childElementCount === items.length;
    status.textContent = (more.hidden ? "" : `${count(body.childElementCount)} of `) + describe(items);
  }
  more.onclick = extend;
  addEventListener("beforeprint", () => {
    while (!more.hidden) extend();
  });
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
  find("#origin").textContent = `Scan ${snapshot.id}, taken ${moment(snapshot.takenAt)}`
    + ` \u00b7 observed since ${moment(snapshot.observedSince)}${scope}`;
  const skipped = snapshot.skippedRules.length ? [`rules skipped: ${snapshot.skippedRules.join(", ")}`] : [];
  for (const [id, texts] of [["#gaps", [...snapshot.errors, ...skipped]], ["#notes", snapshot.notes]]) {
    find(id).hidden = texts.length === 0;
    find(`${id} ul`).append(...texts.map(text => element("li", "", text)));
  }
}

function drawBanners() {
  const WORDS = {
    "delete-volume": ["delete", "PVC"], "quarantine-volume": ["quarantine", "Released volume"], "purge-volume": ["purge", "volume"],
    "warn-volume": ["warn the owners of", "volume"], "revert-scale-out": ["scale down", "workload"], "revert-resize": ["revert", "resize"],
    "archive-volume": ["archive", "PVC"], "expire-archive": ["destroy", "archive"], "restore-volume": ["restore", "PVC"],
  };
  const effects = [...groupBy(report.actions.filter(action => action.outcome === "planned"), action => action.action)].map(([name, actions]) => {
    const [verb, noun] = WORDS[name] ?? [`${spaced(name)} for`, "object"];
    return `${verb} ${plural(actions.length, noun)}${sum(actions, "bytes") ? ` (${describeAmount(actions)})` : ""}`;
  });
  const texts = [
    report.dryRun && `This is a dry run: nothing was changed. It would ${effects.join(", and ") || "change nothing now"}.`,
    ...snapshot.omissions.map(omission => `Left out: ${omission}.`),
    snapshot.namespaces?.length && `This is not the whole cluster: it covers only ${snapshot.namespaces.join(", ")}.`,
    snapshot.filter && `This is a selection: only ${snapshot.filter}.`,
    ...snapshot.notes.filter(note => note.startsWith("namespace ")).map(note => `The ${note}.`),
  ];
  find("#banners").append(...texts.filter(Boolean).map(text => element("p", "card", text)));
}

function describeAmount(items) {
  const priced = items.filter(item => item.monthlyCost != null);
  const cost = priced.length ? `, ${money(sum(priced, "monthlyCost"))} a month` : "";
  return size(sum(items, "bytes")) + cost + (cost && priced.length < items.length ? ` for the ${count(priced.length)} with a price` : "");
}

function drawNavigation() {
  for (const section of document.querySelectorAll("section:not([hidden])")) {
    const heading = section.querySelector("h2");
    if (!heading) continue;
    const link = find("nav").appendChild(element("a", "", heading.textContent));
    link.href = `#${section.id}`;
    heading.tabIndex = -1;
    // The fragment holds the selection of volumes, which a jump must not lose.
    link.onclick = event => {
      event.preventDefault();
      heading.scrollIntoView();
      heading.focus();
    };
  }
}

function drawTotals() {
  const tile = (figure, label, bad) => element("div", bad ? "card bad" : "card", element("b", "", figure), faint(label));
  const checked = (rule, number) => number === 0 && snapshot.skippedRules.includes(rule) ? "?" : count(number);
  const {stuckSets, stuckDeployments, blockedWorkspaces, states} = summary;
  function storage(total, label, bad) {
    if (total.volumes === null) return tile("?", `${label}: not known`);
    const part = total.pricedVolumes < total.volumes ? ` for ${count(total.pricedVolumes)} of them` : "";
    const node = tile(size(total.bytes), `${label} in ${plural(total.volumes, "volume")}`, bad && total.volumes);
    if (total.monthlyCost !== null) node.append(faint(`${money(total.monthlyCost)} a month${part}`));
    return node;
  }
  find("#totals").append(...[
    ...TOTALS.map(name => storage(summary.storage[name], name, name === "stranded" || name === "released")),
    summary.freed.volumes !== null && storage(summary.freed, "freed so far"),
    tile(checked("stuck-scale-out", stuckSets), stuckSets === 1 ? "StatefulSet stuck" : "StatefulSets stuck", stuckSets),
    stuckDeployments > 0 && tile(count(stuckDeployments), stuckDeployments === 1 ? "Deployment stuck" : "Deployments stuck", true),
    tile(checked("blocked-workspace", blockedWorkspaces), blockedWorkspaces === 1 ? "workspace blocked" : "workspaces blocked", blockedWorkspaces),
    tile(count(summary.volumes), `${summary.volumes === 1 ? "PVC" : "PVCs"} in all${states.unknown ? `, ${count(states.unknown)} unknown` : ""}`, states.unknown),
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
  let picked = last;
  function pick(point) {
    picked = point;
    dot.setAttribute("cx", x(point));
    dot.setAttribute("cy", y(point.bytes));
    caption.textContent = `${moment(point.at * 1000)}: ${size(point.bytes)} in ${plural(point.volumes, "volume")}`;
  }
  svg.onpointermove = event => {
    const distance = point => Math.abs(x(point) - (event.clientX - svg.getBoundingClientRect().left));
    pick(points.reduce((best, point) => distance(point) < distance(best) ? point : best));
  };
  svg.onkeydown = event => pick(points[points.indexOf(picked) + ({ArrowLeft: -1, ArrowRight: 1}[event.key] ?? 0)] ?? picked);
  svg.onpointerleave = () => pick(last);
  pick(last);
}

function drawForecast() {
  const {days} = report.forecast;
  const peak = Math.max(...days.flatMap(day => STEPS.map(step => day[step].volumes)));
  const caption = element("p", "faint", peak ? `From ${days[0].date}, if clean --apply runs and nothing else changes.` : "The policy warns, deletes and purges nothing.");
  find("#forecast .days").hidden = !peak;
  find("#forecast .days").append(...days.map(day => {
    const column = button("", () => caption.textContent = column.ariaLabel);
    column.ariaLabel = `${day.date}: ${STEPS.map(step => `${count(day[step].volumes)} ${step} (${size(day[step].bytes)})`).join(", ")}`;
    column.onpointerenter = column.onfocus = column.onclick;
    for (const step of STEPS) column.appendChild(element("i", step)).style.height = `${100 * day[step].volumes / (peak || 1)}%`;
    return column;
  }));
  find("#forecast .card").append(caption, element("p", "legend", ...peak ? STEPS.flatMap(step => [element("i", step), step]) : []));
}

function drawOwners() {
  const owners = [...groupBy(volumes.filter(volume => volume.total), volume => volume.contact ?? null)].map(([contact, own]) => ({
    contact, bytes: sum(own, "wasted"), ...Object.fromEntries([...groupBy(own, volume => volume.total)].map(([name, part]) => [name, sum(part, "wasted")])),
  })).sort((a, b) => b.bytes - a.bytes);
  const rest = owners.slice(8);
  find("#owners").hidden = owners.length === 0;
  find("#owners .card").append(...owners.slice(0, 8).map(owner => element("div", "owner-row",
    button(owner.contact ?? "No known owner", () => {
      select({contact: owner.contact ?? NOBODY, namespace: "", state: "waste", stage: "", class: "", search: ""});
      find("#volumes").scrollIntoView();
    }),
    element("div", "bar", ...TOTALS.map(name => {
      const part = element("i", name);
      part.style.width = `${100 * (owner[name] ?? 0) / (owners[0].bytes || 1)}%`;
      return part;
    })),
    element("span", "number", size(owner.bytes)))),
  element("p", "legend", ...TOTALS.flatMap(name => [element("i", name), name]), rest.length > 0 && ` \u00b7 ${count(rest.length)} more have ${size(sum(rest, "bytes"))}`));
}

function withCommand(text) {
  const at = text.search(/kubectl (-n|annotate) |(?<=: )stranded (restore \S+( --volume \S+)?|clean pv\/\S+)$/);
  return at < 0 ? [text] : [text.slice(0, at), command(text.slice(at))];
}

function drawFinding(finding) {
  const lasted = finding.since && (Date.parse(snapshot.takenAt) - Date.parse(finding.since)) / 1000;
  const facts = [finding.cause && `Cause: ${spaced(finding.cause)}`, lasted > 0 && `for ${duration(lasted)}`];
  return element("article", `card finding ${finding.severity}`,
    element("h3", "", `${finding.kind} ${fullName(finding)}`, tag(spaced(finding.rule)), finding.severity === "critical" && tag("critical")),
    faint(facts.filter(Boolean).join(" \u00b7 ")),
    element("p", "", ...withCommand(finding.message)),
    finding.revertObstacle && element("p", "obstacle", element("strong", "", "Before you revert: "), finding.revertObstacle),
    finding.advice && element("p", "", element("strong", "", "Advice: "), ...withCommand(finding.advice)));
}

function drawFindings() {
  const nothing = snapshot.complete && !snapshot.omissions.length && !snapshot.filter ? "Nothing is stuck or blocked." : "Nothing was found, but not everything was checked.";
  const describe = items => items.length > 1 ? plural(items.length, "finding") : items.length ? "" : nothing;
  const placeOf = finding =>  finding.severity === "info" ? "#information" : "#problems";
  for (const [place, pageSize] of [["#problems", 10],  ["#information", 5]]) {
    const findings = report.findings.filter(finding => placeOf(finding) === place);
    pager(find(place), pageSize, drawFinding, describe)(findings);
    find(place).hidden = place !== "#problems" && findings.length === 0;
  }
}

function evidence(volume) {
  if (volume.kind) return [...withCommand(volume.reason), element("p", "faint", ...withCommand(volume.advice))];
  const lines = [
    ...volume.holders.filter(holder => holder !== volume.reason),
    volume.onlyByName && `It goes only by name: ${volume.onlyByName}`,
    volume.neverBound && "It was never bound, so it holds no data.",
    volume.storageClass && `Storage class ${volume.storageClass}`,
    volume.createdAt && `Created ${moment(volume.createdAt)}`,
  ];
  const keep = `kubectl -n ${shellWord(volume.namespace)} annotate pvc ${shellWord(volume.name)} --overwrite stranded/keep=true`;
  return [
    element("details", "", element("summary", "", volume.reason), ...lines.map(line => line && element("p", "", line)),
      element("p", "", command(`stranded explain ${shellWord(fullName(volume))}`))),
    volume.idleSince && !volume.deletedAt && element("p", "", command(keep)),
  ];
}

const deletions = new Map(report.actions.filter(action => action.action === "delete-volume").map(action => [fullName(action), action]));

// The date on which it goes, or why it has none. A plan knows more than a scan.
function fate(volume) {
  const action = deletions.get(fullName(volume));
  if (volume.deletedAt) return {why: "deleted by this run"};
  if (volume.kind) return {at: volume.purgeAt, why: volume.purgeAt && "purge"};
  if (!volume.idleSince) return {};
  if (action?.outcome === "planned") return {at: snapshot.takenAt, why: "by this plan"};
  if (action?.heldBy) return {at: action.dueAt, why: !action.dueAt || action.heldBy === "limits" ? HELD_BY[action.heldBy] : undefined};
  return volume.dueAt ? {at: volume.dueAt} : {why: HELD_BY[volume.heldBy]};
}

// The selection of volumes is in the URL's fragment, so it can be sent, and Back undoes it.
const CONTROLS = ["search", "contact", "namespace", "state", "stage", "class"];
const NOBODY = " none";

function select(values, replace) {
  const chosen = {...Object.fromEntries(CONTROLS.map(name => [name, find(`#${name}`).value])), ...values};
  const fragment = new URLSearchParams(Object.entries(chosen).filter(([name, value]) => value || name === "state"));
  history[replace ? "replaceState" : "pushState"](null, "", `#${fragment}`);
  dispatchEvent(new Event("hashchange"));
}

function exportCsv(chosen) {
  const columns = ["namespace", "name", "state", "class", "bytes", "storageClass", "monthlyCost", "contact", "lastUsedAt", "dueAt", "reason", "uid",
    "idleSince", "onlyByName", "kind", "formerClaim"];
  // eslint-disable-next-line no-control-regex -- they are what it removes
  const cell = value => `"${String(value ?? "").replace(/[\x00-\x1f\x7f]/g, " ").replace(/^ *[=+@-]/, "'$&").replaceAll('"', '""')}"`;
  const lines = [columns.join(), ...chosen.map(volume => columns.map(column => cell(volume[column])).join())];
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([`\ufeff${lines.join("\r\n")}\r\n`], {type: "text/csv"}));
  link.download = "stranded.csv";
  link.click();
}

const ticked = new Set();

function tick(volume) {
  const box = element("input");
  Object.assign(box, {type: "checkbox", checked: ticked.has(volume), ariaLabel: `Tick ${title(volume)}`});
  box.onchange = () => {
    ticked[box.checked ? "add" : "delete"](volume);
    find("#ticked").hidden = ticked.size === 0;
    find("#ticked").textContent = `${count(ticked.size)} ticked: ${describeAmount([...ticked])}`;
    find("#export").textContent = ticked.size ? `Export ${count(ticked.size)} ticked` : "Export CSV";
  };
  return box;
}

function drawVolumes() {
  const owner = volume => volume.formerOwner && `${volume.formerOwner.kind} ${volume.formerOwner.name}`;
  const priced = volumes.some(volume => volume.monthlyCost != null);
  const update = table(find("#volumes"), [
    {label: "PVC", style: "name", key: title, cell: volume => [tick(volume), title(volume), faint(volume.kind && `${volume.kind} ${volume.name}`)]},
    {label: "State", style: "short", key: volume => volume.state, cell: volume => [tag(volume.deletedAt ? "deleted" : volume.state), faint(volume.class)]},
    {label: "Owner", style: "owner", key: volume => volume.contact ?? owner(volume), cell: volume => [volume.contact, faint(owner(volume))]},
    {label: "Size", style: "number", key: volume => volume.bytes, cell: volume => [size(volume.bytes), faint(volume.usedBytes != null && `${size(volume.usedBytes)} used`)]},
    priced && {label: "A month", style: "number", key: volume => volume.monthlyCost, cell: volume => money(volume.monthlyCost)},
    {label: "Unused", style: "number", key: volume => volume.idleSeconds,
      cell: volume => [duration(volume.idleSeconds), volume.state !== "in-use" && faint(volume.lastUsedAt && `used ${volume.lastUsedAt.slice(0, 10)}`)]},
    {label: "Due", style: "due dated", key: volume => fate(volume).at, cell: volume => [fate(volume).at?.slice(0, 10), faint(fate(volume).why)]},
    {label: "Stage", style: "short", key: volume => volume.stage},
    {label: "Evidence", style: "long", key: volume => volume.reason, cell: evidence},
  ].filter(Boolean), "Size", 25, items => `${plural(items.length, items.some(item => item.kind) ? "volume" : "PVC")}, ${describeAmount(items)}`
    + (find("#state").value === "waste" ? `; ${size(sum(items, "wasted"))} of waste` : ""));

  const [search, contact, namespace, state, stage, volumeClass] = CONTROLS.map(name => find(`#${name}`));
  const choices = key => [...new Set(volumes.map(volume => volume[key]).filter(Boolean))].sort(collator.compare).map(value => new Option(value, value));
  contact.append(new Option("All owners", ""), new Option("No known owner", NOBODY), ...choices("contact"));
  namespace.append(new Option("All namespaces", ""), ...choices("namespace"));
  state.append(new Option(`All states (${count(volumes.length)})`, ""), new Option("All waste", "waste"), new Option(`Stranded (${count(report.volumes.filter(isStranded).length)})`, "stranded"),
    ...[...groupBy(volumes, volume => volume.state)].sort().map(([name, group]) => new Option(`${name} (${count(group.length)})`, name)));
  stage.append(new Option("All stages", ""), ...choices("stage"));
  volumeClass.append(new Option("All classes", ""), ...["workspace", "statefulset", "other"].map(name => new Option(name)));
  let selection = [];
  function follow() {
    const wanted = new URLSearchParams(location.hash.slice(1));
    // Among many claims, the stranded ones would be lost.
    if (!wanted.has("state") && summary.strandedVolumes && summary.volumes > 25) wanted.set("state", "waste");
    for (const name of CONTROLS) {
      const [control, value] = [find(`#${name}`), wanted.get(name) ?? ""];
      if (control.value !== value) control.value = value;
      // A link from an earlier report may name an owner who has nothing left, which must not show everyone's.
      if (control.value !== value) control.append(new Option(value, value, false, true));
    }
    const matches = matcher(search);
    selection = volumes.filter(volume =>
      (state.value === "stranded" ? isStranded(volume) : state.value === "waste" ? volume.total : ["", volume.state].includes(state.value))
      && ["", volume.contact ?? NOBODY].includes(contact.value) && ["", volume.namespace].includes(namespace.value)
      && ["", volume.class].includes(volumeClass.value) && ["", volume.stage].includes(stage.value)
      && matches(fullName(volume), volume.formerClaim, volume.state, volume.contact, owner(volume), volume.storageClass, volume.reason));
    update(selection);
  }
  search.oninput = () => select({}, true);
  contact.onchange = namespace.onchange = state.onchange = stage.onchange = volumeClass.onchange = () => select({});
  find("#link").onclick = event => copy(location.href, event.target);
  find("#export").onclick = () => exportCsv(ticked.size ? [...ticked] : selection);
  addEventListener("hashchange", follow);
  // The browser restores the controls by itself, and too late.
  history.scrollRestoration = "manual";
  addEventListener("pageshow", follow);
  follow();
}

function bar(quota) {
  const part = (name, share) => {
    const node = element("i", name);
    node.style.width = `${100 * share / Math.max(1, quota.usedShare)}%`;
    return node;
  };
  return element("div", "bar", part("wanted", quota.usedShare - quota.strandedShare), part("stranded", quota.strandedShare));
}

function bytesOf(quantity) {
  const [, number, unit, binary] = quantity.match(/^([\d.]+)([kKMGTPE]?)(i?)$/) ?? [];
  return number ? size(number * (binary ? 1024 : 1000) ** (unit ? "KMGTPE".indexOf(unit.toUpperCase()) + 1 : 0)) : quantity;
}

function drawQuotas() {
  const amount = (text, quota) => /storage|memory/.test(quota.resource) && !/claims$/.test(quota.resource) ? bytesOf(text) : text;
  const percent = share => `${Math.round(100 * share)}%`;
  const update = table(find("#quotas"), [
    {label: "Quota", style: "name", key: fullName},
    {label: "Resource", key: quota => quota.resource},
    {label: "Used", style: "number", key: quota => quota.usedShare, cell: quota => `${amount(quota.used, quota)} of ${amount(quota.hard, quota)}`},
    {label: "Stranded", style: "number", key: quota => quota.strandedShare, cell: quota => quota.stranded && `${amount(quota.stranded, quota)} (${percent(quota.strandedShare)})`},
    {label: "Blocks", key: quota => quota.blocks?.replaceAll(",", ", ")},
    {label: "Share of the quota", style: "long", key: quota => -quota.usedShare, cell: bar},
  ], "Used", 10, items => plural(items.length, "limit"));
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
  const update = table(section, [
    {label: "Object", style: "name", key: fullName},
    {label: "Action", style: "short", key: action => spaced(action.action)},
    {label: "Outcome", style: "due", key: action => action.outcome, cell: action => [tag(action.outcome), faint(HELD_BY[action.heldBy])]},
    {label: "Due", style: "short dated", key: action => action.dueAt, cell: action => action.dueAt?.slice(0, 10)},
    {label: "Reason", key: action => action.reason, cell: action => [...withCommand(action.reason ?? ""), faint(action.effect && `Later: ${action.effect}`)]},
  ], null, 25, items => items.length ? plural(items.length, "action") : "None. stranded clean shows what a cleanup would do.");
  const kindOf = action => `${spaced(action.action)}: ${HELD_BY[action.heldBy] ?? action.outcome}`;
  const [search, kind] = section.querySelectorAll("input, select");
  report.actions.sort((a, b) => heldBack(a) - heldBack(b));
  kind.append(new Option(`All actions (${count(report.actions.length)})`, ""),
    ...[...groupBy(report.actions, kindOf)].map(([name, group]) => new Option(`${name} (${count(group.length)})`, name)));
  search.oninput = kind.onchange = () => {
    const matches = matcher(search);
    update(report.actions.filter(action => ["", kindOf(action)].includes(kind.value) && matches(fullName(action), action.action, action.reason)));
  };
  search.oninput();
  section.querySelector("table").hidden = section.querySelector(".filters").hidden = report.actions.length === 0;
}

[drawHeader, drawBanners, drawTotals, drawFindings, drawForecast, drawOwners, drawVolumes, drawQuotas, drawActions, drawTrend, drawNavigation]
  .forEach(draw => draw());
addEventListener("resize", drawTrend);
if (location.hash.includes("=")) find("#volumes").scrollIntoView();
