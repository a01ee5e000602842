// Preloaded into every OpenClaw process of the tests. The gateway contacts an outside host when it
// starts and has no setting against that, so sockets and name look-ups are confined here.
const dns = require("node:dns");
const net = require("node:net");

const LOOPBACK = new Set(["127.0.0.1", "localhost", "::1", "[::1]"]);
const isOutside = (host) => Boolean(host) && !LOOPBACK.has(host);
const wouldAskOutside = (host) => isOutside(host) && !net.isIP(host);

function unreachable(host) {
  const error = new Error(`the tests allow only loopback, not ${host}`);
  error.code = "ENETUNREACH";
  return error;
}

// connect() takes (options), (port, host) or (path), and Node passes them on as one array.
function destination(args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  if (typeof first === "object" && first !== null) return first.path ? null : first.host;
  return typeof second === "string" ? second : null;
}

const realConnect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function confinedConnect(...args) {
  const host = destination(args);
  if (!isOutside(host)) return realConnect.apply(this, args);
  process.nextTick(() => this.destroy(unreachable(host)));
  return this;
};

const realLookup = dns.lookup;
dns.lookup = function confinedLookup(host, ...rest) {
  if (!wouldAskOutside(host)) return realLookup(host, ...rest);
  process.nextTick(rest[rest.length - 1], unreachable(host));
};

const realPromisedLookup = dns.promises.lookup;
dns.promises.lookup = async function confinedLookup(host, ...rest) {
  if (wouldAskOutside(host)) throw unreachable(host);
  return realPromisedLookup(host, ...rest);
};

require("node:module").syncBuiltinESMExports();
