// Stands in for one life of a gateway: it loads the plugin and calls the hooks that it is given.
// Two more may be called: `agent_event`, and `minutes_pass`, which sets off the plugin's long timers.
import { pathToFileURL } from "node:url";

const { folder, config, version, calls } = JSON.parse(process.argv[2]);
const timers = [];
const realTimeout = setTimeout;
globalThis.setTimeout = (act, ms, ...rest) => {
  const timer = realTimeout(act, ms, ...rest);
  if (ms > 10_000) timers.push(act);
  return timer;
};
const hooks = { minutes_pass: () => Promise.all(timers.splice(0).map((act) => act())) };

const plugin = (await import(pathToFileURL(`${folder}/index.js`))).default;
plugin.register({
  rootDir: folder,
  config,
  logger: { warn: (text) => console.error(text) },
  runtime: {
    version,
    agent: { session: { getSessionEntry: () => ({}) } },
    events: { onAgentEvent: (listener) => void (hooks.agent_event = listener) },
  },
  on: (name, hook) => (hooks[name] = hook),
  registerCommand() {},
  registerGatewayMethod() {},
});
await hooks.gateway_start({}, {});
for (const [name, event, context] of calls) await hooks[name](event, context);
