// The panel for the key-value metadata of a run.

const MAX_METADATA_VALUES = 8;

/**
 * Each key's distinct values, with the processes that have a value unless all do.
 * @param {string} heading
 * @param {ProcessMetadata[]} rows
 */
function createMetadataPanel(heading, rows) {
  const entries = rows.flatMap(({ title, metadata }) =>
    splitTuples(metadata, 2).map(([key, value]) => ({ title, key, value })),
  );
  /** @type {(group: [string, typeof entries]) => Content} */
  const createValue = ([value, [{ title }, ...others]]) => {
    const owners = others.length > 0 ? ` ${title} and ${others.length} more` : ` ${title}`;
    const note = others.length + 1 < rows.length && createElement("span", "note", owners);
    return createElement("div", null, createElement("code", null, value || '""'), note);
  };
  /** @type {Property[]} */
  const properties = [...Map.groupBy(entries, ({ key }) => key)].map(([key, keyEntries]) => {
    const groups = [...Map.groupBy(keyEntries, ({ value }) => value)];
    const hiddenCount = groups.length - MAX_METADATA_VALUES;
    const more = hiddenCount > 0 && createNote(`and ${formatCount(hiddenCount, "more value")}`);
    return [key, [groups.slice(0, MAX_METADATA_VALUES).map(createValue), more]];
  });
  const list = createElement("div", "metadata", createPropertyList(properties));
  return properties.length > 0 && createPanel(heading, null, list);
}
