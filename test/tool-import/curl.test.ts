import { execFile } from "node:child_process";
import { promisify } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readCurl } from "../../src/agents/tool-import/curl/curl.ts";
import { posixCommands } from "../../src/agents/tool-import/curl/posix-words.ts";
import { ImportError, ToolSource } from "../../src/agents/tool-import/tool-source.ts";
import { storedText } from "../support/database.ts";
import { startImports } from "./scene.ts";

const bash = (script) => promisify(execFile)("bash", ["-c", script], { env: { PATH: process.env.PATH } });
const raw = String.raw;

test.each([
  [
    "a browser",
    raw`curl 'URL/notes?tag=a%20b' -H 'content-type: application/json' --data-raw $'{"text":"it\'s 5\u0021"}' --compressed`,
  ],
  [
    "Postman",
    `curl --location --request PUT 'URL/notes/4' \\\n--header 'Content-Type: application/json' \\\n--data '{\n    "done": true\n}'`,
  ],
  ["joined short options", "curl -sSXPATCH -H'Content-Type: text/plain' -dhello URL/notes/4"],
  ["a form in parts", "curl URL/charges -u sk_test_4eC39HqLyjWD: -d amount=200 -d currency=usd"],
  ["encoded fields", "curl URL/messages --data-urlencode 'To=+15550100' --data-urlencode 'Body=a&b=é'"],
  ["data as a query", "curl -G URL/search -d limit=3 --data-urlencode 'q=a/b'"],
  [
    "a here-document",
    `curl URL/notes -H 'Content-Type: application/json' --data-binary @- <<'END'\n{"a": {"b": [1]}}\nEND`,
  ],
  ["a body on DELETE", raw`curl -X DELETE URL/notes -H "Content-Type: application/json" -d "{\"ids\":[1,2]}"`],
])("the tool sends what curl itself sends, for %s", async (_, written) => {
  const { origin, backend, importing, run } = await startImports();
  const curl = written.replace("URL", origin);
  const essence = ({ method, path, query, headers, body, text }) => {
    const type = headers["content-type"];
    return { method, path, query, type, authorization: headers.authorization, body: body ?? text };
  };
  await bash(curl);
  const [byCurl] = backend.requests;

  const { tools } = await importing({ curl });

  expect(essence(await run(tools[0]))).toEqual(essence(byCurl));
});

test.each([
  [
    "Windows' command prompt",
    raw`curl ^"URL/notes^" ^` +
      "\r\n" +
      raw`  -H ^"Content-Type: application/json^" ^` +
      "\r\n" +
      raw`  --data-raw ^"^{^\^"a^\^":1^}^"`,
  ],
  [
    "a fenced block with a prompt and a pipe",
    "```bash\n# Add a note\n$ curl URL/notes \\  \n  --json '{\"a\":1}' | jq .\n```",
  ],
  ["a word processor's quotes and dashes", 'curl URL/notes –header “Content-Type: application/json” -d ‘{"a":1}’'],
  ["a word processor, with its quotes in the JSON too", "curl “URL/notes” -H „X-Team: blue“ --json ‘{“a”: 1}’"],
  ["a word processor, with an apostrophe", "curl URL/notes -A ‘Ana’s client’ --json '{“a”: 1}'"],
  ["a byte order mark and CRLF", "\uFEFFcurl URL/notes \\\r\n  -d '{\"a\":1}'\r\n"],
])("a command from %s is read as the whole body", async (_, written) => {
  const { origin, importing, run } = await startImports();
  const { tools } = await importing(written.replace("URL", origin));
  expect(await run(tools[0])).toMatchObject({ method: "POST", path: "/notes", body: { a: 1 } });
});

test("placeholders become arguments, which stay text wherever they are written", async () => {
  const { origin, importing, run } = await startImports();
  const curl = `curl '${origin}/desks/:desk/tickets?by={{author}}' -H 'Content-Type: application/json' -d '{"ticket":{"subject":"{subject}","seats":{seats}}}'`;
  const [tool] = (await importing({ curl })).tools;

  const sent = await run(tool, { desk: "a/b?", author: "x&y=z", subject: 'Say "hi"\n', seats: 2 });

  expect(tool.parameters_schema.required.toSorted()).toEqual(["author", "desk", "seats", "subject"]);
  expect(sent).toMatchObject({ path: "/desks/a%2Fb%3F/tickets", query: { by: "x&y=z" } });
  expect(sent.body).toEqual({ ticket: { subject: 'Say "hi"\n', seats: 2 } });
});

test("an example value is opened to the model by name, and keeps its type", async () => {
  const { origin, importing, run } = await startImports();
  const curl = `curl ${origin}/orders --json '{"sku":"A1","count":3,"shop":"north"}'`;
  const [tool] = (await importing({ curl, arguments: ["sku", "count"] })).tools;
  expect((await run(tool, { sku: "B2", count: 5 })).body).toEqual({ sku: "B2", count: 5, shop: "north" });
});

test("a pasted key becomes a credential, a variable names one, and a browser's own headers go", async () => {
  const { origin, gateway, importing, run } = await startImports();
  await gateway.addCredential("SHOP_KEY", "shop-key-from-vault");
  const curl = `curl ${origin}/me -H 'Authorization: Bearer tok_9f8e7d6c5b4a' -H "X-Api-Key: $SHOP_KEY" -H 'sec-ch-ua-mobile: ?0'`;
  const { tools, text } = await importing({ curl });

  const { headers } = await run(tools[0]);

  expect(text).not.toContain("tok_9f8e7d6c5b4a");
  expect(headers).toMatchObject({ authorization: "Bearer tok_9f8e7d6c5b4a", "x-api-key": "shop-key-from-vault" });
  expect(headers).not.toHaveProperty("sec-ch-ua-mobile");
  expect(tools[0].risk_level).toBe("read");
});

test.each([
  ["wget URL", /no curl command/],
  ['curl URL -d \'{"a":1}', /quote on line 1 is not closed/],
  ["curl URL -d @body.json", /reads a file/],
  ['curl URL -H "X-Day: $(date)"', /runs another command/],
  ["curl URL --heder 'A: b'", /Did you mean "header"/],
  ["curl 'https://{shop}.example/orders'", /host, which the model may not choose/],
  ["curl URL/a\ncurl URL/b", /2 curl commands/],
])("%j is refused with the cause, and stores nothing", async (written, cause) => {
  const { origin, attempt, data } = await startImports();
  const { status, body } = await attempt({ curl: written.replaceAll("URL", origin) });
  expect([status, body.error.errors.curl[0]]).toEqual([422, expect.stringMatching(cause)]);
  expect(await data("GET", "/tools")).toEqual([]);
});

test("words that are quoted for a shell come back as they were", () => {
  const quotings = [
    (word) => `'${word.replaceAll("'", raw`'\''`)}'`,
    (word) => `"${word.replace(/["\\$`]/g, "\\$&")}"`,
  ];
  const quoted = fc.tuple(fc.string(), fc.constantFrom(...quotings));
  const isKept = (pairs) => {
    const line = pairs.map(([word, quote]) => quote(word)).join(" \\\n  ");
    expect(posixCommands(line)).toEqual([{ words: pairs.map(([word]) => word) }]);
  };
  fc.assert(fc.property(fc.array(quoted, { minLength: 1 }), isKept), { seed: 4, numRuns: 500 });
});

test("any text gives one tool or an import fault", () => {
  const pieces = [
    "curl ",
    " https://a.example/",
    " -d ",
    " -H ",
    " -F ",
    " -u ",
    "'",
    '"',
    "{",
    "}",
    "$",
    "^",
    "\\",
    "\n",
    ":",
    "=",
    "a",
    "<",
    ">",
  ];
  const isHandled = (parts) => {
    const source = new ToolSource();
    try {
      readCurl(`curl https://a.example/${parts.join("")}`, {}, source);
    } catch (error) {
      return void expect(error).toBeInstanceOf(ImportError);
    }
    expect(source.tools).toHaveLength(1);
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), isHandled), {
    seed: 4,
    numRuns: 2000,
  });
});

const TOKEN = "Zq81+Lm/p0w2Xc";
const BEARER = `-H 'Authorization: Bearer ${TOKEN}'`;

test.each([
  ["a second header", `URL/notes ${BEARER} -H 'X-Tenant: shop/${TOKEN}'`],
  ["the query", `'URL/notes?t=${encodeURIComponent(TOKEN)}' ${BEARER}`],
  ["the path", `URL/notes/${encodeURIComponent(TOKEN)} ${BEARER}`],
  ["a JSON body", `URL/notes ${BEARER} --json '{"session":{"ids":["${TOKEN}"]}}'`],
  ["a form", `URL/notes ${BEARER} --data-urlencode 'session=${TOKEN}'`],
  ["a header, from --user", `URL/notes -u 'shop:${TOKEN}' -H 'X-Tenant: ${TOKEN}'`],
  ["a header, from a cookie", `URL/notes -H 'Cookie: lang=en; sid=${TOKEN}AB' -H 'X-Tenant: ${TOKEN}AB'`],
])("a token that is repeated in %s is a secret there too, and is still sent", async (_, written) => {
  const { origin, backend, gateway, importing, run } = await startImports();
  const curl = `curl ${written.replace("URL", origin)}`;
  const essence = ({ url, headers, text }) => [url, headers["x-tenant"], headers.authorization, text];
  await bash(curl);

  const { tools, text } = await importing({ curl });

  expect(essence(await run(tools[0]))).toEqual(essence(backend.requests[0]));
  expect(text + (await storedText(gateway.dataDir))).not.toMatch(/Zq81/i);
});
