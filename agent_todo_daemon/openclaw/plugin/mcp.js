// Telling the tools of agent-todo's MCP server from others, whatever the owner has named it.

const OUR_COMMAND = /\bagent[-_]todo(_daemon[\w.]*)?['"]? (.* )?mcp\b/;
const OUR_TOOLS = /^(add_plan|list_tasks|report_progress|(add|dispatch|end|show|start|wait)_task)$/;

// From 2026.8 on, OpenClaw names a tool SERVER__TOOL. Before, it kept the tool's own name.
export function isOurTool(config, tool) {
  return Object.entries(config.mcp?.servers ?? {}).some(([name, { command, args = [] }]) => {
    const safe = name.trim().replace(/[^\w-]/g, "-");
    const prefix = `${(/^[a-z]/i.test(safe) ? safe : `mcp-${safe}`).slice(0, 30)}__`.toLowerCase();
    const ownName = tool.toLowerCase().startsWith(prefix) ? tool.slice(prefix.length) : tool;
    return OUR_COMMAND.test([command, ...args].join(" ")) && OUR_TOOLS.test(ownName);
  });
}
