// Usage: node trace_processor.cjs DIRECTORY < REQUESTS > REPLIES
// Runs the worker in which Perfetto's UI keeps its trace processor, with files for its port.
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

// Optimising all of the engine would take five times as long as a test needs it.
require("node:v8").setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");

const read = (name) => fs.readFileSync(path.join(process.argv[2], path.basename(name)));

const worker = vm.createContext({
  console: new console.Console(process.stderr),
  location: { href: "" },
  importScripts() {},
  XMLHttpRequest: class {
    open(_method, name) {
      this.response = read(name);
    }
    send() {}
  },
  crypto,
  Uint8Array,
  TextDecoder,
  performance,
  setTimeout,
});
worker.self = worker;
vm.runInContext(read("engine_bundle.js").toString(), worker);

// The worker finishes starting in a later turn of the event loop.
setTimeout(() => {
  const port = { postMessage: (reply) => process.stdout.write(reply) };
  worker.onmessage({ data: port });
  port.onmessage({ data: fs.readFileSync(0) });
});
