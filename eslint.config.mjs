const rules = [
  "eqeqeq",
  "no-const-assign",
  "no-dupe-keys",
  "no-duplicate-case",
  "no-fallthrough",
  "no-loss-of-precision",
  "no-redeclare",
  "no-shadow",
  "no-undef",
  "no-unreachable",
  "no-unused-vars",
  "no-var",
  "prefer-const",
];

const nodeGlobals = ["Buffer", "TextDecoder", "__dirname", "console", "performance", "process"];

export default [
  { rules: Object.fromEntries(rules.map((rule) => [rule, "error"])) },
  {
    files: ["tests/**/*.js"],
    languageOptions: {
      sourceType: "commonjs",
      globals: Object.fromEntries(nodeGlobals.map((name) => [name, "readonly"])),
    },
  },
];
