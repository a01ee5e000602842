// Two ways in which OpenClaw's IRC channel would start a turn that is not needed.

function settingsFor(config, { chat }) {
  const irc = chat.channel === "irc" && config.channels?.irc;
  return irc ? { ...irc, ...irc.accounts?.[chat.account] } : {};
}

// OpenClaw sends through a second connection, which its first takes for a person. That one is
// `nick_`, or `nick_2`, `nick_3` and so on, with the nick cut so that the whole has 30 characters.
export function isOwnEcho(config, message) {
  const nick = settingsFor(config, message).nick?.toLowerCase();
  const [, name, suffix] = /^([^!]+)(_\d*)!/.exec(message.sender.toLowerCase()) ?? [];
  return Boolean(nick && name) && name === nick.slice(0, 30 - suffix.length);
}

// A room may hear only what has the bot's nick, and from 2026.8 on OpenClaw sees no command after
// a nick. This gives the words after `nick: /todo` if the sender may give commands.
export async function commandAfterNick(config, message) {
  const { nick, groupAllowFrom = [] } = settingsFor(config, message);
  const [, name, words = ""] = /^(\S+?)[:,]?\s+\/todo(?:\s+(.*))?$/is.exec(message.text.trim()) ?? [];
  if (!nick || name?.toLowerCase() !== nick.toLowerCase()) return undefined;
  const { resolveCommandAuthorization } = await import("openclaw/plugin-sdk/command-auth-native");
  const { chat, sender } = message;
  const { isAuthorizedSender } = resolveCommandAuthorization({
    cfg: config,
    ctx: { Provider: "irc", AccountId: chat.account, ChatType: "group", SenderId: sender, To: chat.to },
    commandAuthorized: groupAllowFrom.some((who) => ["*", sender.toLowerCase()].includes(`${who}`.toLowerCase())),
  });
  return isAuthorizedSender ? words : undefined;
}
