// Perfetto's own trace processor, as built for its web UI, run under Node.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");
const { bytesField, fieldValues, numberField, packedField } = require("./protobuf.js");

// The numbers of Perfetto's trace_processor.proto.
const Stream = { message: 1 };
const Rpc = { request: 2, fatalError: 5, traceData: 101, query: 103, appended: 201, result: 203 };
const Method = { appendTraceData: 1, finalizeTraceData: 2, query: 3 };
const Appended = { error: 2 };
const Query = { sql: 1 };
const Result = { columnName: 1, error: 2, batch: 3 };
const Batch = { types: 1, integers: 2, doubles: 3, blobs: 4, strings: 5 };
const Cell = { null: 1, integer: 2, double: 3, string: 4, blob: 5 };

const WASM_FILE = "trace_processor.wasm";
const APPEND_BYTES = 16 << 20;

/** The folder at or under `root` that holds the engine, if there is one. */
function findEngine(root) {
  if (!fs.existsSync(root)) return undefined;
  if (fs.existsSync(path.join(root, WASM_FILE))) return root;
  for (const entry of fs.readdirSync(root, { withFileTypes: true })) {
    const found = entry.isDirectory() && findEngine(path.join(root, entry.name));
    if (found) return found;
  }
  return undefined;
}

/** The globals of a web worker that the engine uses. Its one request is for its own wasm file. */
function workerGlobals(engineFolder) {
  const log = (...words) => console.error(...words);
  const globals = {
    console: { log, warn: log, error: log },
    importScripts() {},
    location: { href: "" },
    performance,
    TextDecoder,
    XMLHttpRequest: class {
      open() {}
      send() {
        this.response = fs.readFileSync(path.join(engineFolder, WASM_FILE));
      }
    },
  };
  globals.self = globals;
  return globals;
}

function throwIfSet(errors) {
  const error = errors.find((text) => text.length > 0);
  if (error) throw new Error(error.toString());
}

function* cellsOf(batch) {
  const integers = packedField(batch, Batch.integers);
  const doubles = packedField(batch, Batch.doubles);
  const strings = fieldValues(batch, Batch.strings).join("").split("\0").values();
  const blobs = fieldValues(batch, Batch.blobs).values();
  const nextOfType = {
    [Cell.null]: () => null,
    [Cell.integer]: () => integers.varint(),
    [Cell.double]: () => doubles.take(8).readDoubleLE(),
    [Cell.string]: () => strings.next().value,
    [Cell.blob]: () => blobs.next().value.toString("hex"),
  };
  for (const types = packedField(batch, Batch.types); !types.done; ) {
    yield nextOfType[types.varint()]();
  }
}

class TraceProcessor {
  #port = { postMessage: (bytes) => this.#replies.push(Buffer.from(bytes)) };
  #replies = [];
  #EngineBytes;

  static async start(engineFolder) {
    const worker = vm.createContext(workerGlobals(engineFolder));
    const filename = path.join(engineFolder, "engine_bundle.js");
    vm.runInContext(fs.readFileSync(filename, "utf8"), worker, { filename });
    // The engine finishes starting in promise callbacks, which need a turn of the event loop.
    await require("node:timers/promises").setImmediate();

    const processor = new TraceProcessor();
    // It checks requests with instanceof, so they must be made with its own Uint8Array.
    processor.#EngineBytes = vm.runInContext("Uint8Array", worker);
    worker.onmessage({ data: processor.#port });
    return processor;
  }

  /** The engine replies before the call returns, in any number of messages. */
  #call(method, replyField, ...fields) {
    const rpc = Buffer.concat([numberField(Rpc.request, method), ...fields]);
    this.#port.onmessage({ data: new this.#EngineBytes(bytesField(Stream.message, rpc)) });
    const replies = fieldValues(Buffer.concat(this.#replies.splice(0)), Stream.message);
    throwIfSet(replies.flatMap((reply) => fieldValues(reply, Rpc.fatalError)));
    return replies.flatMap((reply) => fieldValues(reply, replyField));
  }

  load(trace) {
    for (let start = 0; start < trace.length; start += APPEND_BYTES) {
      const data = bytesField(Rpc.traceData, trace.subarray(start, start + APPEND_BYTES));
      const replies = this.#call(Method.appendTraceData, Rpc.appended, data);
      throwIfSet(replies.flatMap((reply) => fieldValues(reply, Appended.error)));
    }
    this.#call(Method.finalizeTraceData);
  }

  /** Rows as objects. Integers are BigInts and blobs are hexadecimal strings. */
  query(sql) {
    const request = bytesField(Rpc.query, bytesField(Query.sql, Buffer.from(sql)));
    const result = Buffer.concat(this.#call(Method.query, Rpc.result, request));
    throwIfSet(fieldValues(result, Result.error));

    const columns = fieldValues(result, Result.columnName).map(String);
    const cells = fieldValues(result, Result.batch).flatMap((batch) => [...cellsOf(batch)]);
    const rows = [];
    for (let first = 0; first < cells.length; first += columns.length) {
      rows.push(Object.fromEntries(columns.map((name, index) => [name, cells[first + index]])));
    }
    return rows;
  }
}

module.exports = { TraceProcessor, findEngine };
