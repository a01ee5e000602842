// Tracing a turn that OpenClaw resumes after a restart to the message that began it.
//
// Such a turn names no message and no sender, so unanswered messages are noted on disk.

const RESUMED_BY = "main_session_restart_recovery";
const MOST_OPEN = 20;

export const isResumed = ({ inputProvenance }) => inputProvenance?.sourceTool === RESUMED_BY;

export class OpenMessages {
  #open = new Map(); // By session.
  #left = new Map(); // By session: those that were open when the last gateway ended.

  add(program, message) {
    this.#save(program, message.session, (open) => [...open, message].slice(-MOST_OPEN));
  }

  // Only one turn goes on in a session. It may answer all that its chat has said until now.
  begin(program, message, known) {
    const isLater = (m) => !m.turn && (m.chat.id !== message.chat.id || m.at > message.at);
    message.turn = known;
    this.#save(program, message.session, (open) => [message, ...open.filter(isLater)]);
  }

  remove(program, message) {
    this.#save(program, message.session, (open) => open.filter((m) => m !== message));
  }

  // The message of the turn that was cut off, or undefined if there is none or its chat is in doubt.
  interrupted(program, { sessionKey: session, channel, channelId }) {
    this.#save(program, session, (open) => open);
    const left = this.#left.get(session).filter((m) => m.channel === (channel ?? channelId));
    const likely = left.some((m) => m.turn) ? left.filter((m) => m.turn) : left;
    return new Set(likely.map((m) => m.chat.id)).size === 1 ? likely.at(-1) : undefined;
  }

  #save(program, session, change) {
    if (!this.#left.has(session)) this.#left.set(session, program.openMessages(session));
    const open = change(this.#open.get(session) ?? []);
    if (open.length) this.#open.set(session, open);
    else this.#open.delete(session);
    program.keepOpenMessages(session, open);
  }
}

// A resumed turn has no sender, so it may be offered tools that the sender was denied.
export function toolsOfResumed(config, before, offered) {
  if (before) return offered && before.filter((name) => offered.includes(name));
  return JSON.stringify(config).includes('"toolsBySender"') ? null : offered;
}
