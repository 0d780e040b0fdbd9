// Decodes the page's data, and answers the queries on it that several views share.

// Light enough for dark text, in both themes.
const PALETTE = [
  0x7fb2f0, 0xf2b266, 0x7ccfa4, 0xc9a2ee, 0xf09ab8, 0x6fcbd9, 0xd9cb6a, 0x9fa8f2, 0xa9d173,
  0xe8a98f, 0x8fc4bc, 0xdba3d8,
];
// A shorter common prefix of two names fits in the narrowest name column.
const MIN_ELIDED_PREFIX = 14;
const MAX_WORD_LENGTH = 12;

/** @type {Record<string, string>} */
const KIND_TITLES = {
  request_new: "request",
  request_event: "request stage",
  request_free: "request end",
};

/** @type {Map<string, number>} kept across live updates, so that a name keeps its color */
const colorByName = new Map();

/**
 * Parses JSON that is compressed with zlib and encoded in base64.
 * @param {string} text
 */
async function inflateJson(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

/**
 * Sets `suffixStart` of each site whose name shares a long prefix with another name.
 * @param {Site[]} sites
 */
function findDistinctSuffixes(sites) {
  const longSites = sites.filter(({ name }) => name.length > MIN_ELIDED_PREFIX);
  const names = [...new Set(longSites.map(({ name }) => name))].sort();
  /** @type {Map<string, number>} */
  const prefixLengths = new Map();
  // In sorted order, a name's longest common prefix is with one of its two neighbors.
  names.slice(1).forEach((name, index) => {
    const previous = names[index];
    let length = 0;
    while (length < previous.length && previous[length] === name[length]) length++;
    prefixLengths.set(previous, Math.max(prefixLengths.get(previous) ?? 0, length));
    prefixLengths.set(name, length);
  });
  for (const site of longSites) {
    const end = Math.min(prefixLengths.get(site.name) ?? 0, site.name.length - 1);
    if (end < MIN_ELIDED_PREFIX) continue;
    const start = end - MAX_WORD_LENGTH;
    const wordOffset = site.name.slice(start, end).search(/[\p{L}\p{N}\p{Surrogate}]*$/u);
    const splitsPair = /[\udc00-\udfff]/.test(site.name[start + wordOffset]);
    site.suffixStart = start + wordOffset - Number(splitsPair);
  }
}

/** @param {ReportData} data */
function findSharedNames({ summary }) {
  /** @type {Map<string, Site>} */
  const lastSiteByName = new Map();
  for (const { site } of summary.rows) {
    const other = lastSiteByName.get(site.name);
    if (other) other.sharesName = site.sharesName = true;
    lastSiteByName.set(site.name, site);
  }
}

/**
 * Gives the summary's row of each request NEW the statistics of the lifetimes that began there.
 * @param {ReportData} data
 */
function linkRequestRows({ summary, requests }) {
  const requestBySite = new Map(requests.rows.map((row) => [row.site, row]));
  for (const row of summary.rows) {
    const request = requestBySite.get(row.site);
    const { count, countIsEstimate } = row;
    if (request) Object.assign(row, request, { request }, { count, countIsEstimate });
  }
}

/**
 * Converts the JSON to the types of data.d.ts, in place: site indexes become sites.
 * @param {any} data
 * @returns {ReportData}
 */
function decodeData(data) {
  data.sites = data.sites.map((/** @type {any[]} */ fields) => {
    const [name, kind, file, line, functionName, domain, color] = fields;
    return { name, kind, file, line, function: functionName, domain, color };
  });
  /** @param {any} row */
  const decodeRow = (row) => {
    for (const key of ["site", "owner", "stage"]) if (key in row) row[key] = data.sites[row[key]];
    if ("error" in row) row.isEstimate = true;
    for (const key of ["stages", "sizes", "scopes"]) row[key]?.forEach(decodeRow);
  };
  // The rows of `tree` are arrays, which views/flame/call_tree.js decodes.
  for (const [key, section] of Object.entries(data)) {
    if (key !== "tree") section.rows?.forEach(decodeRow);
  }
  data.timeline.counters.forEach(decodeRow);
  // Sites are in the summary's order, so the largest scopes get different colors.
  data.sites.slice(0, 100).forEach(getSiteColors);
  findDistinctSuffixes(data.sites);
  findSharedNames(data);
  linkRequestRows(data);
  return addIndexes(data);
}

/** @param {ReportData} data */
function addIndexes(data) {
  const openScopes = data.stacks.rows.flatMap((stack) => stack.scopes);
  const stalls = /** @type {CallRef[]} */ (data.stalls?.rows.filter(({ id }) => id != null) ?? []);
  data.calls = [...data.slowest.rows, ...openScopes, ...data.inflight.rows, ...stalls];
  data.slowestByName = data.slowest.rows.filter((call) => call.isSlowestOfName);
  data.processes = new Map(data.run.rows.map((row) => [row.index, row]));
  return data;
}

/**
 * A string that identifies `site` in every snapshot of a process.
 * @param {Site} site
 */
function getSiteKey(site) {
  const { kind, file, line, domain, name } = site;
  return (site.key ??= `${kind} ${file}:${line} ${site.function} ${domain} ${name}`);
}

/**
 * The text that a search for `site` looks in.
 * @param {Site} site
 */
function getSiteSearchText(site) {
  return `${site.name} ${formatFullLocation(site)} ${site.domain}`;
}

/**
 * The color that the program set for `site`, or else the palette's next color for a new name.
 * @param {Site} site
 */
function getSiteColors(site) {
  if (site.colors) return site.colors;
  const nextColor = PALETTE[colorByName.size % PALETTE.length];
  const rgb = site.color ?? colorByName.get(site.name) ?? nextColor;
  if (site.color == null) colorByName.set(site.name, rgb);
  const luma = 0.299 * (rgb >> 16) + 0.587 * ((rgb >> 8) & 255) + 0.114 * (rgb & 255);
  const fill = `#${rgb.toString(16).padStart(6, "0")}`;
  return (site.colors = { fill, text: luma > 135 ? "#12161d" : "#ffffff" });
}

/** @param {Site} site */
function isRequestSite(site) {
  return site.kind.startsWith("request");
}

/**
 * The file's base name and the line.
 * @param {Site} site
 */
function formatLocation({ file, line }) {
  const baseName = file.slice(file.lastIndexOf("/") + 1);
  return baseName && line ? `${baseName}:${line}` : baseName;
}

/**
 * The file's path, the line and the function.
 * @param {Site} site
 */
function formatFullLocation(site) {
  const location = site.file && site.line ? `${site.file}:${site.line}` : site.file;
  return [location, site.function].filter(Boolean).join(" in ");
}

/**
 * @param {ReportData} data
 * @param {number} processIndex
 */
function getProcessTitle(data, processIndex) {
  return data.processes.get(processIndex)?.title ?? `process ${processIndex + 1}`;
}

/**
 * The thread's title, after its process's if the report has several processes.
 * @param {ReportData} data
 * @param {{process: number, thread: string}} row
 */
function formatThread(data, { process, thread }) {
  return data.processes.size > 1 ? `${getProcessTitle(data, process)}, ${thread}` : thread;
}

/** @param {Omit<CallRef, "id">} call */
function formatCallDuration(call) {
  return (call.durationIsMinimum ? "≥ " : "") + formatTime(call.duration, call.isEstimate);
}

/**
 * The intervals in which a process did not record, in time order.
 * @param {ProcessRow | undefined} process
 * @returns {TimeRange[]}
 */
function getPauses(process) {
  if (!process) return [];
  return (process.pauseRanges ??= splitTuples(process.pauses, 2).map(([from, to]) => ({
    from,
    to,
  })));
}

/**
 * Explains why the report has no calls at all.
 * @param {ReportData} data
 * @returns {[title: string, advice: string]}
 */
function explainEmptyReport({ run }) {
  if (run.selection) {
    return [
      "Nothing matches the selection",
      `The report was exported with ${run.selection}. Export it again with a wider selection.`,
    ];
  }
  if (run.rows.every((process) => process.isPaused)) {
    const isRunning = run.rows.some((process) => process.ended === "running");
    return isRunning
      ? ["Recording is paused", "Resume it to record calls."]
      : ["Recording was paused", "Resume it with profile_ctl resume or ucsprof_resume()."];
  }
  if (run.problems.length > 0) return ["No call could be read", "The profile is damaged."];
  return ["Nothing was recorded", "No site was reached while profiling was on."];
}

/** @param {ReportData} data */
function isReportEmpty({ summary, calls, counters }) {
  return summary.rows.length + calls.length + counters.rows.length === 0;
}
