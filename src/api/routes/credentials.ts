import { z } from "zod";
import { oauth2Schema } from "../../gateway/oauth2.ts";
import { insertCredential } from "../../store/credentials.ts";
import { defineRoute } from "../route.ts";

const userAndPassword = z.strictObject({ username: z.string(), password: z.string() });

const create = defineRoute({
  method: "POST",
  url: "/api/v1/credentials",
  summary: "Store a secret. Its value is never returned",
  access: "admin",
  status: 201,
  body: z.strictObject({
    name: z.string().trim().min(1).max(128),
    value: z.union(
      [z.string().min(1).max(16_000), userAndPassword, oauth2Schema],
      "Give the secret as text, as {username, password}, or for oauth2 as {token_url, client_id, client_secret}.",
    ),
  }),
  data: z.object({ id: z.string(), name: z.string() }),
  async handle({ gateway, body: { name, value } }) {
    const credential =
      typeof value === "object" && "token_url" in value
        ? { kind: "oauth2" as const, value: JSON.stringify(value) }
        : { kind: "value" as const, value: typeof value === "string" ? value : `${value.username}:${value.password}` };
    const id = await insertCredential(gateway.store, name, credential);
    gateway.vault.forget(id);
    return { id, name };
  },
});

export const credentialRoutes = [create];
