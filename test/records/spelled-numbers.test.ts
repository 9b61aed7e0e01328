import { expect, test } from "vitest";
import { startScene } from "../support/gateway.ts";

test.each(["+1 (415) 555-0123", "+1 415\u2011555\u20130123", "\u202a+1 415 555 0123\u202c", "+14155550123"])(
  "a chat with the identifier %j is found and erased by its number, and keeps its spelling",
  async (identifier) => {
    const { gateway, chat } = await startScene({ session: { identifier } });
    const found = async (filter) =>
      (await gateway.call("GET", `/api/v1/sessions?${new URLSearchParams(filter)}`)).map(({ id }) => id);

    expect([await found({ number: "+14155550123" }), await found({ identifier })]).toEqual([[chat.id], [chat.id]]);
    expect(await gateway.call("POST", "/api/v1/erasures", { number: "+14155550123" })).toMatchObject({ count: 1 });
  },
);
