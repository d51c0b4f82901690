// A service on one event loop: shop.js CERTIFICATE KEY. It prints its plain port and its port for TLS, and then a line
// for each request. /relay makes two requests of it, by TLS.
const fs = require("node:fs");
const http = require("node:http");
const http2 = require("node:http2");
const https = require("node:https");
const { setTimeout: sleep } = require("node:timers/promises");

function relay(traceparent) {
  const headers = traceparent ? { traceparent } : {};
  const options = { host: "127.0.0.1", port: secure.address().port, path: "/other", headers, rejectUnauthorized: false };
  return new Promise((resolve) => https.get(options, (response) => response.resume().on("end", resolve)));
}

async function serve(request, response) {
  const path = request.url.split("?")[0];
  if (path === "/slow" || path === "/other") await sleep(path === "/slow" ? 200 : 50);
  if (path === "/relay") {
    await sleep(200);
    await relay(request.headers.traceparent);
    await relay(request.headers.traceparent);
  }
  response.statusCode = path === "/fail" ? 500 : 200;
  console.log("GET", path, String(response.statusCode));
  response.write(Buffer.alloc(50000));
  response.end(Buffer.alloc(50000));
}

const [cert, key] = process.argv.slice(2, 4).map((file) => fs.readFileSync(file));
const plain = http.createServer(serve);
const secure = http2.createSecureServer({ cert, key, allowHTTP1: true }, serve);
plain.listen(0, "127.0.0.1", () =>
  secure.listen(0, "127.0.0.1", () => console.log(`${plain.address().port} ${secure.address().port}\nready`)),
);
