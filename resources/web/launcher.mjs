/* Runs the .wasm file of the same name under Node.js, as a command: node NAME.mjs --help */
import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";

process.removeAllListeners("warning"); // that WASI is experimental
setFlagsFromString("--no-turbo-fast-api-calls"); // with those, Node.js 20 crashes in WASI's calls
const { WASI } = await import("node:wasi");
const wasi = new WASI({
  version: "preview1",
  args: process.argv.slice(1),
  env: { PWD: process.cwd() },
  preopens: { "/": "/" },
  returnOnExit: true,
});
const code = readFileSync(new URL(import.meta.url.replace(/\.mjs$/, ".wasm")));
const { instance } = await WebAssembly.instantiate(code, { wasi_snapshot_preview1: wasi.wasiImport });
process.exitCode = wasi.start(instance);
