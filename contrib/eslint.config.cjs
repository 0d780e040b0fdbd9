// ESLint's recommended rules, for the page and for the scripts that test it.
const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const globals = require("globals");

module.exports = defineConfig([
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  {
    // The page's scripts share one scope. tsc checks the names that cross files.
    files: ["src/**"],
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
    languageOptions: { sourceType: "script" },
  },
  {
    files: ["contrib/**", "test/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
]);
