// Labels of sites, and links from a call to the timeline.

const MAX_TITLE_LENGTH = 500;

/**
 * A site's name. Where it does not fit, the part that tells it from similar names stays visible.
 * @param {Site} site
 */
function createSiteName({ name, suffixStart }) {
  if (suffixStart == null) return createElement("span", "name", name);
  return createElement(
    "span",
    "name elidable",
    createElement("span", "prefix", name.slice(0, suffixStart)),
    createElement("span", "suffix", name.slice(suffixStart)),
  );
}

/**
 * A site's name after a swatch of its color.
 * @param {Site} site
 */
function createSiteLabel(site) {
  const style = { background: getSiteColors(site).fill };
  const swatch = createElement("i", { class: "swatch", style });
  const title = [site.name.slice(0, MAX_TITLE_LENGTH), formatFullLocation(site)];
  const attributes = { class: "site", title: title.map(escapeControls).join("\n") };
  return createElement("span", attributes, swatch, createSiteName(site));
}

/**
 * A site's label, and its kind unless it is a scope.
 * @param {Site} site
 */
function createSiteLabelWithKind(site) {
  const kind = KIND_TITLES[site.kind] ?? site.kind;
  return [createSiteLabel(site), kind !== "scope" && createElement("span", "badge", kind)];
}

/**
 * A site's file and line. It is elided before the name is, unless it is needed to identify the site.
 * @param {Site} site
 * @param {string} [prefix]
 */
function createLocationLabel(site, prefix) {
  const className = site.sharesName ? "location required" : "location";
  const attributes = { class: className, title: escapeControls(formatFullLocation(site)) };
  return createElement("span", attributes, prefix, formatLocation(site));
}

/**
 * A button that shows `call` on the timeline.
 * @param {CallRef} call
 * @param {Content} label
 * @param {"link" | "chip"} [className]
 */
function createCallLink(call, label, className = "link") {
  const attributes = { class: className, title: "Show it on the timeline" };
  const showCall = () => timelineView.showCall(call);
  return createButton(`${className} call ${call.id}`, label, showCall, attributes);
}

/**
 * Links to the slowest calls or requests of `site`.
 * @param {ReportData} data
 * @param {Site} site
 */
function createSlowestLinks(data, site) {
  const links = data.slowest.rows
    .filter((call) => call.site === site)
    .map((call) => createCallLink(call, formatCallDuration(call), "chip"));
  return links.length > 0 && createElement("span", "chips", links);
}
