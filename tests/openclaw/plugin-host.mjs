// Stands in for one life of a 2026.9 gateway: it loads the plugin and calls the hooks that it is given.
import { pathToFileURL } from "node:url";

const { folder, config, calls } = JSON.parse(process.argv[2]);
const plugin = (await import(pathToFileURL(`${folder}/index.js`))).default;
const hooks = {};
plugin.register({
  rootDir: folder,
  config,
  logger: { warn: (text) => console.error(text) },
  runtime: { version: "2026.9.6", agent: { session: { getSessionEntry: () => ({}) } } },
  on: (name, hook) => (hooks[name] = hook),
  registerCommand() {},
  registerGatewayMethod() {},
});
for (const [name, event, context] of calls) await hooks[name](event, context);
