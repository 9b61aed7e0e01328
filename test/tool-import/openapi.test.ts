import { expect, test } from "vitest";
import { startImports } from "./scene.ts";

const library = (origin) => `
openapi: 3.0.3
info: { title: Library, version: "1" }
servers: [{ url: "${origin}/{stage}", variables: { stage: { default: v2 } } }]
security: [{ deskKey: [] }]
paths:
  /shelves/{shelf-id}/books:
    parameters: [{ $ref: "#/components/parameters/Shelf" }]
    get:
      operationId: listBooks
      summary: List the books on a shelf
      tags: [browse]
      parameters:
        - { name: genre, in: query, schema: { type: array, items: { type: string } } }
        - { name: limit, in: query, schema: { type: integer } }
    post:
      operationId: addBook
      summary: Put a book on a shelf
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Book" } } } }
  /covers:
    put:
      operationId: uploadCover
      requestBody: { content: { image/png: {} } }
  /cards:
    get: { operationId: oldCards, deprecated: true }
components:
  securitySchemes:
    deskKey: { type: apiKey, in: header, name: X-Desk-Key }
  parameters:
    Shelf: { name: shelf-id, in: path, required: true, schema: { type: string } }
  schemas:
    Book:
      allOf:
        - { type: object, required: [title], properties: { id: { type: string, readOnly: true }, title: { type: string } } }
        - { type: object, properties: { pages: { type: integer, nullable: true }, sequel: { $ref: "#/components/schemas/Book" } } }
`;

test("each operation becomes a tool that sends what the document describes", async () => {
  const { origin, importing, run } = await startImports();
  const { tools, findings, text } = await importing({ openapi: library(origin), values: { deskKey: "desk-key-5521" } });
  const [list, add] = tools;

  const listed = await run(list, { shelf_id: "7/b", genre: ["sea", "sky"] });
  const added = await run(add, { shelf_id: "7", title: 'The "Tide"', pages: 90, sequel: { title: "Ebb" } });

  expect(tools.map(({ key, risk_level }) => [key, risk_level])).toEqual([
    ["list_books", "read"],
    ["add_book", "write"],
  ]);
  expect(listed).toMatchObject({
    url: "/v2/shelves/7%2Fb/books?genre=sea&genre=sky",
    headers: { "x-desk-key": "desk-key-5521" },
  });
  expect(added.body).toEqual({ title: 'The "Tide"', pages: 90, sequel: { title: "Ebb" } });
  expect(add.parameters_schema.properties).not.toHaveProperty("id");
  expect(text).not.toContain("desk-key-5521");
  expect(findings.map(({ message }) => message).join()).toMatch(
    /Deprecated operations are left out.*Skipped. Its body is image\/png/,
  );
});

test("operations are picked by tag, id or route, and a dry run stores nothing", async () => {
  const { origin, importing, data } = await startImports();
  const { tools } = await importing(library(origin), "?dry_run=true&operations=browse,get /cards");
  expect(tools.map(({ key }) => key)).toEqual(["list_books", "old_cards"]);
  expect(await data("GET", "/tools")).toEqual([]);
});

test("the gateway's own document imports, and its tools can be published", async () => {
  const { gateway, origin, importing, data } = await startImports();
  const { body: openapi } = await gateway.request("GET", "/openapi.json");
  const schemes = Object.keys(openapi.components.securitySchemes);
  const { tools } = await importing({ openapi, server_url: origin, values: { [schemes[0]]: "some-key-0192837465" } });

  const versions = await Promise.all(tools.map(({ id }) => data("POST", `/tools/${id}/publish`)));

  expect(tools.length).toBeGreaterThan(50);
  expect(new Set(versions.map(({ version }) => version))).toEqual(new Set([1]));
});

test.each([
  [{ openapi: { swagger: "2.0" } }, /Swagger 2/],
  [{ openapi: "openapi: [3" }, /not valid YAML at line 1/],
  [{ openapi: { openapi: "3.1.0", paths: { "/a": { get: {} } } } }, /Set server_url/],
  [{ openapi: library("https://books.example"), operations: ["listBook"] }, /Did you mean "listBooks"/],
])("a document that cannot be used is refused with the fix (%#)", async (body, fix) => {
  const { attempt } = await startImports();
  const reply = await attempt(body);
  expect([reply.status, reply.body.error.errors.openapi[0]]).toEqual([422, expect.stringMatching(fix)]);
});
