import * as z from "zod";
import { grantingAccess } from "../lib/finding.ts";
import { MAX_UTTERANCE_CHARACTERS } from "./record.ts";

const ORIGIN_FIX = "Use a site's origin, such as https://shop.example, with no wildcard.";

export const publicPageSchema = grantingAccess(
  z.strictObject({
    slug: z.string().regex(/^[a-z0-9][a-z0-9-]{0,63}$/, "Use lower-case letters, digits and hyphens."),
    /** The agent's name unless set. */
    title: z.string().max(200).optional(),
    /** Shown before the conversation starts. */
    description: z.string().max(500).optional(),
    /** Of the buttons and the visitor's messages. Text on it is black or white, whichever is easier to read. */
    color: z
      .string()
      .regex(/^#[0-9a-fA-F]{6}$/, "Write a colour as # and six digits, such as #0d6b60.")
      .optional(),
    /** The widget's corner. */
    position: z.enum(["left", "right"]).optional(),
    /** The sites that may embed the widget. Without it, any may. */
    origins: z
      .array(z.url({ protocol: /^https?$/, hostname: /^[a-z0-9._-]+$/, error: ORIGIN_FIX }))
      .max(100)
      .optional(),
    /** Conversations at once, of all visitors. */
    max_sessions: z.int().min(1).max(100_000).optional(),
    /** Of all visitors. */
    max_turns_per_day: z.int().min(1).max(1_000_000_000).optional(),
    /** The budgets for text are multiples of this. */
    max_message_characters: z.int().min(100).max(MAX_UTTERANCE_CHARACTERS).optional(),
  }),
);
export type PublicPage = z.infer<typeof publicPageSchema>;

/** All that a visitor is told about an agent. */
export const pageFactsSchema = z.object({
  title: z.string(),
  description: z.string().optional(),
  color: z.string().optional(),
  position: z.enum(["left", "right"]).optional(),
  /** The one that a conversation begins in. */
  language: z.string(),
  /** The page's own words, in that language if there are any. */
  labels: z.record(z.string(), z.unknown()),
  /** Its speech services are not set up, so it can only be typed to. */
  text_only: z.boolean().optional(),
});
