import type { AgentInput } from "../../../src/definitions/agent.ts";

const order = { type: "string", pattern: "^[0-9]{4}$", description: "The four digits of the order's number" };
const STYLE =
  "Speak in one or two short sentences, ask one question at a time, and never guess what a tool can tell you.";

/** Looks orders up, and hands returns to a second agent. Code stands in for a shop. */
export const orderStatus: AgentInput = {
  name: "Order status",
  description: "Tracks and cancels orders, and hands returns to a second agent. Try order 1001, 1002 or 1003.",
  first_message: "Northside Outfitters. What is your order number? For this example, try 1001, 1002 or 1003.",
  system_prompt: `You answer the order line of Northside Outfitters, an online shop for outdoor gear. ${STYLE}

1. Ask for the order's number, and call find_order.
2. Say what the order holds and where it is.
3. If the caller wants to cancel an order that has not shipped, call cancel_order. One that has shipped can be returned once it arrives.
4. If they want to send back an order that was delivered, call to_returns.

Standard delivery takes three to five working days. When the caller needs nothing more, call end_call.`,
  tools: [
    {
      name: "Find order",
      description: "Says what an order holds and where it is.",
      type: "code",
      risk_level: "read",
      parameters_schema: { type: "object", properties: { order }, required: ["order"] },
      config: {
        code: `// Replace this with a request to your shop.
const orders = {
  1001: { item: "a two-person tent", status: "being packed" },
  1002: { item: "a rain jacket", status: "shipped", arrives: "tomorrow" },
  1003: { item: "walking boots", status: "delivered" },
};
return orders[args.order] ?? "There is no such order. Ask the caller to check the number.";`,
      },
    },
    {
      name: "Cancel order",
      description: "Cancels an order that has not shipped, and refunds it.",
      type: "code",
      risk_level: "destructive",
      parameters_schema: { type: "object", properties: { order }, required: ["order"] },
      rules: { requires_tools: ["find_order"] },
      requires_confirmation: true,
      read_back: "Shall I cancel order {{order}} and refund it?",
      config: {
        code: `// Replace this with a request to your shop.
if (args.order !== "1001") throw new Error("Only an order that is still being packed can be cancelled.");
return { cancelled: true, refund: "in three working days" };`,
      },
    },
    {
      name: "To returns",
      description: "Hands over when the caller wants to send back an order that was delivered.",
      type: "handoff",
      config: { assistant: "Returns", message: "I will put you through to returns." },
    },
    {
      name: "End call",
      description: "Hangs up, once the caller needs nothing more.",
      type: "end_call",
      config: { message: "Thank you for calling. Goodbye." },
    },
  ],
  squad: [
    {
      name: "Returns",
      first_message: "Returns here. What is wrong with the item?",
      system_prompt: `You arrange returns for Northside Outfitters. ${STYLE}

Find out why the caller is sending the order back, and call start_return. Returns are free. For anything else, call to_orders.`,
      tools: [
        {
          name: "Start return",
          description: "Starts the return of a delivered order, and e-mails a label for it.",
          type: "code",
          risk_level: "write",
          parameters_schema: {
            type: "object",
            properties: { order, reason: { type: "string", description: "Why it is being sent back" } },
            required: ["order", "reason"],
          },
          requires_confirmation: true,
          read_back: "Shall I start a return for order {{order}}?",
          config: {
            code: `// Replace this with a request to your shop.
if (args.order !== "1003") throw new Error("Only an order that was delivered can be returned.");
return { started: true, label: "sent by e-mail" };`,
          },
        },
        {
          name: "To orders",
          description: "Hands back, once the return is arranged or the caller wants something else.",
          type: "handoff",
          config: { assistant: "Order status" },
        },
      ],
    },
  ],
  analysis: {
    criteria: [
      { name: "Order was dealt with", prompt: "The caller learnt where their order is, cancelled it or returned it." },
    ],
  },
};
