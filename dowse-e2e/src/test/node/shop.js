// A service on one event loop: shop.js CERTIFICATE KEY. It prints its plain port and its port for TLS, and then a line
// for each request. /relay makes two requests by TLS, of itself or of the site in its query.
const fs = require("node:fs");
const http = require("node:http");
const http2 = require("node:http2");
const https = require("node:https");
const { setTimeout: sleep } = require("node:timers/promises");

function relay({ url, headers: { traceparent } }) {
  const upstream = url.split("?")[1] ?? `https://127.0.0.1:${secure.address().port}`;
  const options = { headers: traceparent ? { traceparent } : {}, rejectUnauthorized: false };
  return new Promise((resolve) => https.get(`${upstream}/other`, options, (response) => response.resume().on("end", resolve)));
}

async function serve(request, response) {
  const path = request.url.split("?")[0];
  if (path === "/slow" || path === "/other") await sleep(path === "/slow" ? 200 : 50);
  if (path === "/relay") {
    await sleep(200);
    await relay(request);
    await relay(request);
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
