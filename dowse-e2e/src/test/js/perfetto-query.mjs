// perfetto-query.mjs UI TRACE SQL...
//
// Loads a trace into the trace processor of the Perfetto UI in the folder UI. For each query, which selects one column,
// it prints a JSON array of the rows. The processor is made to be a web worker, so this plays the browser's part.

import { readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { runInThisContext } from "node:vm";

const [ui, trace, ...queries] = process.argv.slice(2);

// From trace_processor.proto.
const STREAM_MESSAGE = 1;
const RPC_REQUEST = 2;
const RPC_TRACE_DATA = 101;
const RPC_QUERY = 103;
const QUERY_SQL = 1;
const APPEND = 1;
const FINALIZE = 2;
const QUERY = 3;

class FileRequest {
  open(_method, name) {
    this.response = readFileSync(`${ui}/${name}`);
  }
  send() {}
}

Object.assign(globalThis, {
  self: globalThis,
  location: { href: "/" },
  importScripts() {},
  XMLHttpRequest: FileRequest,
});
runInThisContext(readFileSync(`${ui}/engine_bundle.js`, "utf8"));
const replies = [];
const port = { postMessage: (bytes) => replies.push(bytes) };
globalThis.onmessage({ data: port });
await setImmediate();

const varint = (number) => (number < 128 ? [number] : [128 | (number & 127), ...varint(number >>> 7)]);
const field = (id, bytes) => Buffer.concat([Buffer.from([...varint(8 * id + 2), ...varint(bytes.length)]), bytes]);

function call(method, ...fields) {
  port.onmessage({ data: field(STREAM_MESSAGE, Buffer.concat([Buffer.from([8 * RPC_REQUEST, method]), ...fields])) });
  return Buffer.concat(replies.splice(0)).toString("latin1");
}

call(APPEND, field(RPC_TRACE_DATA, readFileSync(trace)));
call(FINALIZE);
for (const query of queries) {
  // A single cell between marks can be found in the reply without decoding it.
  const sql = `with answer(cell) as (${query}) select '<<' || hex(json_group_array('' || cell)) || '>>' from answer`;
  const reply = call(QUERY, field(RPC_QUERY, field(QUERY_SQL, Buffer.from(sql))));
  const cell = /<<([0-9A-F]+)>>/.exec(reply);
  if (!cell) throw new Error(reply);
  console.log(Buffer.from(cell[1], "hex").toString());
}
