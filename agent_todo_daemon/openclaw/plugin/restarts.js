// The turns that a restart of the gateway cuts off.
//
// A turn that OpenClaw resumes names no message and no sender, and one that it does not resume may
// have made a promise already. So unanswered messages are noted on disk, each with its turn's note.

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
  begin(program, message, note) {
    const isLater = (m) => !m.turn && (m.chat.id !== message.chat.id || m.at > message.at);
    message.turn = note;
    this.#save(program, message.session, (open) => [message, ...open.filter(isLater)]);
  }

  remove(program, message) {
    this.#save(program, message.session, (open) => open.filter((m) => m !== message));
  }

  // The message of the turn that was cut off, or undefined if there is none or its chat is in doubt.
  interrupted(program, { sessionKey: session, channel, channelId }) {
    // OpenClaw can also restart within its process, and then the message is still open here.
    const begun = this.#open.get(session)?.filter((m) => m.turn && !m.isAnswered) ?? [];
    const cutOff = begun.length ? begun : this.#leftIn(program, session);
    const left = cutOff.filter((m) => m.channel === (channel ?? channelId));
    const likely = left.some((m) => m.turn) ? left.filter((m) => m.turn) : left;
    return new Set(likely.map((m) => m.chat.id)).size === 1 ? likely.at(-1) : undefined;
  }

  // The messages whose turns the last gateway left unfinished, and this one has not taken up.
  abandoned(program) {
    for (const session of program.sessionsWithOpenMessages()) this.#leftIn(program, session);
    const isTakenUp = (m) => m.isAnswered || this.#open.get(m.session)?.includes(m);
    return [...this.#left.values()].flat().filter((m) => m.turn && !isTakenUp(m));
  }

  #leftIn(program, session) {
    if (!this.#left.has(session)) this.#left.set(session, program.openMessages(session));
    return this.#left.get(session);
  }

  #save(program, session, change) {
    this.#leftIn(program, session); // Before its file is written over.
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
