export const en = {
  language: "en",
  isRightToLeft: false,
  call: "Start a call",
  invitation: "Ask out loud, and interrupt whenever you like.",
  hint: "or type a message below",
  message: "Message",
  placeholder: "Type a message",
  send: "Send",
  talk: "Talk instead",
  mute: "Mute",
  unmute: "Unmute",
  end: "End",
  minimise: "Minimise",
  /** % stands for the page's title. */
  talkTo: "Talk to %",
  conversation: "Conversation",
  you: "You",
  assistant: "Assistant",
  interrupted: "Interrupted",
  confirm: "Confirm",
  yes: "Yes",
  no: "No",
  lastMessageLost: "The conversation has ended, and your last message may not have been delivered.",
  activity: {
    idle: "AI assistant",
    connecting: "Connecting…",
    reconnecting: "Connection lost. Reconnecting…",
    thinking: "Thinking…",
    speaking: "Speaking",
    muted: "Muted",
    listening: "Listening",
    open: "Connected",
  },
  delivery: {
    sending: "Sending…",
    waiting: "Not delivered yet",
    failed: "Not delivered",
    unknown: "May not have been delivered",
  },
  tools: {
    running: "working",
    awaiting_confirmation: "needs your OK",
    succeeded: "done",
    rejected: "not done",
    cancelled: "cancelled",
    unknown: "outcome unknown",
    failed: "failed",
  },
  endings: {
    other: "The conversation has ended.",
    connection_lost: "The connection was lost.",
    caller_silent: "The conversation ended because nothing was heard.",
    rate_limited: "The conversation ended because it reached a limit on use. Please try again later.",
    taken_over: "The conversation goes on in another window.",
    voice_failed: "The call ended because speech is not available. You can still type.",
  },
};

type ErrorCode =
  "other" | "microphone_refused" | "microphone_missing" | "rate_limited" | "payload_too_large" | "session_unavailable";

/** English needs no `errors`, as an error's own message is in it. */
export type Labels = typeof en & { errors?: Record<ErrorCode, string> };
