// The call tree of the flame graph: the finished calls, and the scopes that were still open.

const MAX_TREE_DEPTH = 256; // as in analysis/tree.h

/** @type {Site} */
const ROOT_SITE = {
  name: "all",
  kind: "",
  file: "",
  line: 0,
  function: "",
  domain: "",
  color: 0xb9c1cf,
};

/**
 * @param {TreeNode | null} parent
 * @param {Site} site
 * @param {Partial<TreeNode>} [fields]
 */
function addTreeNode(parent, site, fields) {
  const zeros = { inclusiveTime: 0, count: 0, total: 0, self: 0, openCount: 0, openTime: 0 };
  /** @type {TreeNode} */
  const node = { site, parent, children: [], ...zeros, ...fields };
  parent?.children.push(node);
  return node;
}

/**
 * Adds the age of each open scope to the node of its call path.
 * @param {TreeNode} root
 * @param {OpenStack} stack
 * @param {number} from earlier time is excluded, as it is for the finished calls
 */
function addOpenStack(root, { scopes }, from) {
  let node = root;
  for (const [depth, scope] of scopes.slice(0, MAX_TREE_DEPTH).entries()) {
    // The selection has removed a caller, so the path is unknown from here on.
    if (scope.depth !== depth) break;
    const child = node.children.find(({ site }) => site.name === scope.site.name);
    node = child ?? addTreeNode(node, scope.site);
    node.openCount++;
    node.openTime += Math.max(scope.duration - Math.max(from - scope.begin, 0), 0);
    node.openTimeIsMinimum ||= scope.durationIsMinimum || scope.begin < from;
  }
}

/**
 * Widens `node` and its descendants to cover their open calls, and sorts them by width again.
 * @param {TreeNode} node
 */
function includeOpenTime(node) {
  node.children.filter((child) => child.openCount > 0).forEach(includeOpenTime);
  node.children.sort((a, b) => b.inclusiveTime - a.inclusiveTime);
  const childTime = getSum(node.children, (child) => child.inclusiveTime);
  node.inclusiveTime = Math.max(
    node.inclusiveTime,
    node.total + node.openTime,
    node.self + childTime,
  );
}

/** @param {ReportData} data */
function buildCallTree({ tree, stacks, sites }) {
  const root = addTreeNode(null, ROOT_SITE, { inclusiveTime: tree.inclusiveTime });
  const path = [root];
  for (const [site, depth, inclusiveTime, count, total, self, error, selfError] of tree.rows) {
    const stats = {
      inclusiveTime,
      count,
      total,
      self,
      error,
      selfError,
      isEstimate: error != null,
    };
    path[depth] = addTreeNode(path[depth - 1], sites[site], stats);
  }
  for (const stack of stacks.rows) addOpenStack(root, stack, tree.from);
  includeOpenTime(root);
  root.isEstimate = root.children.some((child) => child.isEstimate);
  return root;
}

/** @param {TreeNode} root */
function hasOpenCalls(root) {
  return root.children.some((child) => child.openCount > 0);
}

/**
 * The nodes from the root down to `node`.
 * @param {TreeNode} node
 * @returns {TreeNode[]}
 */
function getNodePath(node) {
  return node.parent ? [...getNodePath(node.parent), node] : [node];
}

/**
 * Identifies the call path of `node` in the URL. The root has no identifier.
 * @param {TreeNode} node
 */
function getNodeId(node) {
  const names = getNodePath(node).map(({ site }) => site.name);
  return node.parent && `${names.length - 1}.${hashText(names.join(";"))}`;
}

/**
 * @param {TreeNode} root
 * @param {string | null} id from getNodeId()
 */
function findNodeById(root, id) {
  let nodes = [root];
  for (let depth = parseInt(id ?? ""); depth > 0 && nodes.length > 0; depth--) {
    nodes = nodes.flatMap((node) => node.children);
  }
  return nodes.find((node) => getNodeId(node) === id);
}

/** @param {TreeNode} node */
function describeNode(node) {
  const { parent, site, count, openCount, inclusiveTime } = node;
  /** @type {(other: TreeNode) => string | false} */
  const formatShareOf = (other) =>
    other.inclusiveTime > 0 && formatPercent(inclusiveTime / other.inclusiveTime);
  const openTime = (node.openTimeIsMinimum ? "≥ " : "") + formatTime(node.openTime);
  const exceedsTotal = parent && openCount === 0 && inclusiveTime > node.total * 1.01;
  const properties = createPropertyList([
    [
      "Total",
      parent
        ? count > 0 && formatTimeWithError(node.total, node.error)
        : formatTime(inclusiveTime, node.isEstimate),
    ],
    ["Self", count > 0 && formatTimeWithError(node.self, node.selfError)],
    ["Calls", parent && (count > 0 ? formatNumber(count) : "none finished")],
    ["Unfinished", openCount > 0 && `${openTime} in ${formatCount(openCount, "open call")}`],
    ["With unfinished calls", exceedsTotal && `≥ ${formatTime(inclusiveTime, node.isEstimate)}`],
    ["Of all", parent && formatShareOf(getNodePath(node)[0])],
    ["Of its caller", parent?.parent && formatShareOf(parent)],
    ["Source", formatLocation(site)],
  ]);
  return [createElement("h3", null, createSiteLabel(site)), properties];
}
