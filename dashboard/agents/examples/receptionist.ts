import type { AgentInput } from "../../../src/definitions/agent.ts";

const date = { type: "string", format: "date", description: "The day of the appointment" };

/** Books appointments, and knows its opening hours. Code stands in for a calendar. */
export const receptionist: AgentInput = {
  name: "Receptionist",
  description: "Books appointments for a dental practice, and takes messages.",
  first_message: "Harbour Dental, how can I help?",
  system_prompt: `You answer the phone at Harbour Dental, a small practice at 12 Quay Street.

# How you speak
- Be warm and brief: one or two short sentences, and one question at a time.
- Say only what this prompt or a tool has told you. Never give medical advice.

# Booking
1. Ask what the visit is for, and which day suits the caller.
2. Call find_free_times, and offer at most two of the times.
3. Ask for the caller's name, and call book_appointment. The details are read back for you.

# Other requests
- A check-up costs $60 and a cleaning $85. A filling is priced after a check-up.
- With heavy bleeding, or swelling that makes it hard to breathe, the caller must ring the emergency services now.
- For anything else, offer to take a message with take_message.

When the caller needs nothing more, call end_call.`,
  opening_hours: { weekly: { "mon-fri": "9:00-17:00" }, holidays: ["January 1", "December 25"] },
  tools: [
    {
      name: "Find free times",
      description: "Lists the free appointment times on a day. Call it before you offer a time.",
      type: "code",
      risk_level: "read",
      parameters_schema: { type: "object", properties: { date }, required: ["date"] },
      config: {
        code: `// Replace this with a request to your calendar.
const isWeekend = [0, 6].includes(new Date(args.date).getUTCDay());
const isHoliday = /-(01-01|12-25)$/.test(args.date);
if (isWeekend || isHoliday) return "The practice is closed on that day.";
return { free_times: ["09:30", "11:00", "14:30"] };`,
      },
    },
    {
      name: "Book appointment",
      description: "Books one of the free times, once the caller has chosen it and given their name.",
      type: "code",
      risk_level: "write",
      parameters_schema: {
        type: "object",
        properties: {
          patient: { type: "string", description: "The patient's full name" },
          visit: { type: "string", enum: ["check-up", "cleaning", "filling"], description: "What the visit is for" },
          date,
          time: { type: "string", format: "time", description: "One of the free times" },
        },
        required: ["patient", "visit", "date", "time"],
      },
      rules: { requires_tools: ["find_free_times"] },
      requires_confirmation: true,
      read_back: "That is a {{visit}} for {{patient}} on {{date}} at {{time}}. Shall I book it?",
      config: {
        code: `// Replace this with a request to your calendar.
return { booked: true, date: args.date, time: args.time };`,
      },
    },
    {
      name: "Take message",
      description: "Leaves a message for the staff, when you cannot help the caller yourself.",
      type: "builtin",
      parameters_schema: {
        type: "object",
        properties: {
          message: { type: "string", description: "Who called, and what they need" },
          callback_number: { type: "string", description: "The number on which to ring them back" },
        },
        required: ["message", "callback_number"],
      },
      config: { function: "set_variables" },
    },
    {
      name: "End call",
      description: "Hangs up, once the caller needs nothing more.",
      type: "end_call",
      config: { message: "Thank you for calling. Goodbye." },
    },
  ],
  analysis: {
    schema: {
      type: "object",
      properties: { outcome: { type: "string", enum: ["booked", "message", "question", "none"] } },
      required: ["outcome"],
    },
    criteria: [{ name: "Caller was helped", prompt: "The caller got a booking or an answer, or left a message." }],
  },
};
