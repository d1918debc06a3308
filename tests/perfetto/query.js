// Usage: node tests/perfetto/query.js TRACE SQL...
//
// Loads a trace with Perfetto's own parser and prints, for each query, one line: a JSON array of
// row objects. Exits with 1 if Perfetto refuses the trace or a query, and 2 if it cannot be run.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { TraceProcessor, findEngine } = require("./trace_processor.js");

/** JSON.stringify refuses BigInts, and a Number would round them. */
function rowToJson(row) {
  const toJson = (value) => (typeof value === "bigint" ? String(value) : JSON.stringify(value));
  const members = Object.entries(row).map(([name, value]) => `${toJson(name)}:${toJson(value)}`);
  return `{${members.join(",")}}`;
}

function fail(status, message) {
  console.error(`query.js: ${message}`);
  process.exitCode = status;
}

async function main([traceFile, ...queries]) {
  if (queries.length === 0) return fail(2, "usage: node query.js TRACE SQL...");
  const root = process.env.WEFT_PERFETTO_DIR || path.join(__dirname, "../../.deps/perfetto");
  const engineFolder = findEngine(root);
  if (!engineFolder) return fail(2, `no Perfetto under ${root}; ./dev test --all installs it`);

  const trace = fs.readFileSync(traceFile);
  const processor = await TraceProcessor.start(engineFolder);
  processor.load(trace);
  for (const sql of queries) console.log(`[${processor.query(sql).map(rowToJson).join(",")}]`);
}

main(process.argv.slice(2)).catch((error) => fail(1, error.message ?? error));
