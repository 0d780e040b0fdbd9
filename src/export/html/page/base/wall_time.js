// Formats times of the run as wall-clock times in the browser's time zone.

const SECONDS_PER_DAY = 86400;
const TIME_STEP_SECONDS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800,
].concat([0.25, 0.5, 1, 2, 7, 14, 28, 91, 364].map((days) => days * SECONDS_PER_DAY));

/**
 * The smallest round duration that is at least `ns`.
 * @param {number} ns
 */
function chooseTimeStep(ns) {
  return (TIME_STEP_SECONDS.find((seconds) => seconds * 1e9 >= ns) ?? Math.ceil(ns / 1e9)) * 1e9;
}

/**
 * The local date and time of `ns` as "2027-01-08 14:05:39".
 * @param {ReportData} data
 * @param {number} ns
 */
function formatDateTime({ run }, ns) {
  // startTimeMs is truncated, which would put a whole second into the one before it.
  const ms = Math.floor((run.startTimeMs ?? 0) + ns / 1e6 + 1);
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60e3);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

/**
 * Like formatDateTime(), without the date if the run lies within one day.
 * @param {ReportData} data
 * @param {number} ns
 */
function formatWallTime(data, ns) {
  const isOneDay = formatDateTime(data, 0).startsWith(
    formatDateTime(data, data.run.end).slice(0, 10),
  );
  return formatDateTime(data, ns).slice(isOneDay ? 11 : 0);
}

/**
 * @param {ReportData} data
 * @param {TimeRange} range its end is rounded up to a whole second
 */
function formatWallRange(data, { from, to }) {
  const [first, last] = [formatWallTime(data, from), formatWallTime(data, to + 998e6)];
  return `${first} to ${first.slice(0, -8) === last.slice(0, -8) ? last.slice(-8) : last}`;
}

/**
 * The local zone's offset at `ns` as "+01:00", or "" if it is 0.
 * @param {ReportData} data
 * @param {number} ns
 */
function formatUtcOffset({ run }, ns) {
  const minutes = -new Date((run.startTimeMs ?? 0) + ns / 1e6).getTimezoneOffset();
  const digits = new Date(Math.abs(minutes) * 60e3).toISOString().slice(11, 16);
  return minutes === 0 ? "" : `${minutes < 0 ? "-" : "+"}${digits}`;
}

/**
 * A duration in its two largest units, as "2 h 5 min".
 * @param {number} ns
 */
function formatLongDuration(ns) {
  const seconds = Math.round(ns / 1e9);
  if (seconds < 120) return `${Number((ns / 1e9).toPrecision(3))} s`;
  const parts = [
    `${Math.floor(seconds / SECONDS_PER_DAY)} d`,
    `${Math.floor(seconds / 3600) % 24} h`,
    `${Math.floor(seconds / 60) % 60} min`,
    `${seconds % 60} s`,
  ];
  const first = parts.findIndex((part) => !part.startsWith("0"));
  return parts
    .slice(first, first + 2)
    .filter((part) => !part.startsWith("0"))
    .join(" ");
}

/**
 * Round local times in `range`, at most `maxCount`.
 * @param {ReportData} data
 * @param {TimeRange} range
 * @param {number} maxCount
 */
function getWallTimeTicks(data, { from, to }, maxCount) {
  const step = chooseTimeStep((to - from) / maxCount);
  const startMs = data.run.startTimeMs ?? 0;
  const localStartMs = startMs - new Date(startMs + to / 1e6).getTimezoneOffset() * 60e3;
  const offset = (localStartMs % (step / 1e6)) * 1e6;
  const ticks = [];
  for (let ns = Math.ceil((from + offset) / step) * step - offset; ns <= to; ns += step) {
    const text = formatDateTime(data, ns);
    const isDate = step >= SECONDS_PER_DAY * 1e9 || (step >= 60e9 && text.endsWith("00:00:00"));
    const day = new Date(startMs + ns / 1e6).toLocaleDateString("en-US", {
      month: "short",
      day: "numeric",
    });
    ticks.push({ ns, label: isDate ? day : text.slice(11, step >= 60e9 ? 16 : 19) });
  }
  return ticks;
}
