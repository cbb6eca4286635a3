import js from "@eslint/js";
import globals from "globals";

// Run from the repository's root, so paths start there.
export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["client_web/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  // These hand functions to the page.
  { files: ["tests/browser/**", "tests/bench/**"], languageOptions: { globals: globals.browser } },
];
