import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["collector/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]",
          message: "Names from the profiled program must stay text: build nodes with dom.js.",
        },
        {
          selector: "ImportDefaultSpecifier, ImportNamespaceSpecifier, ExportDefaultDeclaration",
          message: "The build joins the modules, and knows only plain named imports.",
        },
      ],
    },
  },
  // The tests run in Node.js, and send functions to the browser.
  { files: ["test/**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
