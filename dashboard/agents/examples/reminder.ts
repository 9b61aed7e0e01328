import type { AgentInput } from "../../../src/definitions/agent.ts";

/** Rings a customer, in steps. A campaign's columns take the place of its variables. */
export const reminder: AgentInput = {
  name: "Appointment reminder",
  description: "Rings a garage's customers to confirm or move a service. A campaign's columns fill in its variables.",
  variables: { vehicle: "blue hatchback", appointment: "tomorrow at ten" },
  first_message:
    "Hello, this is the automated assistant of Riverside Garage. Am I speaking with the owner of the {{vehicle}}?",
  system_prompt: `You are ringing a customer of Riverside Garage about the service of their {{vehicle}}.

- You made this call, so be polite and quick: one or two short sentences, and one question at a time.
- If they are busy or want no more calls, apologise and call end_call.
- If an answering machine picks up, call leave_voicemail.
- A service takes about two hours. The garage will ring them about prices and repairs.`,
  steps: [
    {
      name: "Check who answered",
      prompt: "Make sure that this is the owner. To anyone else, give no details: apologise, and call end_call.",
      criteria: "The person has said that they own the vehicle.",
      tools: ["leave_voicemail", "end_call"],
      valid_steps: ["Remind"],
    },
    {
      name: "Remind",
      prompt:
        "Say that the service is {{appointment}}, and ask whether that still suits them. If it does, call confirm_appointment. If not, ask which day would, and call move_appointment.",
      tools: ["confirm_appointment", "move_appointment", "end_call"],
      valid_steps: [],
      branches: [{ step: "Say goodbye", outcome: "succeeded" }],
    },
    {
      name: "Say goodbye",
      prompt: "Say when they are expected, and ask whether they have a question. When they have none, call end_call.",
      tools: ["end_call"],
    },
  ],
  tools: [
    {
      name: "Confirm appointment",
      description: "Notes that the customer will come at the planned time.",
      type: "code",
      risk_level: "write",
      config: {
        code: `// Replace this with a request to your diary.
return { confirmed: true };`,
      },
    },
    {
      name: "Move appointment",
      description: "Moves the service to the morning of another day.",
      type: "code",
      risk_level: "write",
      parameters_schema: {
        type: "object",
        properties: { date: { type: "string", format: "date", description: "The day that the customer wants" } },
        required: ["date"],
      },
      requires_confirmation: true,
      read_back: "Shall I move your service to the morning of {{date}}?",
      config: {
        code: `// Replace this with a request to your diary.
return { moved: true, date: args.date, time: "09:00" };`,
      },
    },
    {
      name: "Leave voicemail",
      description: "Leaves a message and hangs up, when an answering machine has picked up.",
      type: "voicemail",
      config: {
        message: "This is Riverside Garage, with a reminder of your service. Please ring us if you cannot come.",
      },
    },
    {
      name: "End call",
      description: "Hangs up, once there is nothing more to say.",
      type: "end_call",
      config: { message: "Thank you for your time. Goodbye." },
    },
  ],
  analysis: {
    schema: {
      type: "object",
      properties: { outcome: { type: "string", enum: ["confirmed", "moved", "wrong person", "no decision"] } },
      required: ["outcome"],
    },
    criteria: [{ name: "Appointment settled", prompt: "The customer confirmed the appointment or moved it." }],
  },
};
