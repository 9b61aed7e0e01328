import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { routes } from "../../src/api/routes/index.ts";
import { startGateway, temporaryDirectory } from "../support/gateway.ts";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

test("the document needs no key, lists every route once, and all its references resolve", async () => {
  const source = await (await fetch(`${(await startGateway()).url}/openapi.json`)).text();
  const { paths, components } = JSON.parse(source);
  const ids = Object.values(paths).flatMap((path) => Object.values(path).map(({ operationId }) => operationId));
  expect(new Set(ids).size).toBe(routes.filter(({ url }) => !url.includes("*")).length);
  for (const [, target] of source.matchAll(/"\$ref":"([^"]*)"/g))
    expect(Object.keys(components.schemas)).toContain(target.replace("#/components/schemas/", ""));
  expect(components.schemas.postToolsBody.required).toEqual(["name", "description", "type"]);
});

test("schemathesis finds no server error and no reply that breaks its schema", { timeout: 600_000 }, async () => {
  const namespace = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child"];
  const fuzz = [pathOf("../../node_modules/.bin/tsx"), pathOf("fuzz.ts"), "--phases=fuzzing", "--max-examples=5"];
  const child = spawn("unshare", [...namespace, "sh", "-c", 'ip link set lo up && exec "$@" 2>&1', "sh", ...fuzz], {
    cwd: temporaryDirectory(),
    env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, NO_COLOR: "1" },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  expect(code, output + errors).toBe(0);
  expect(output).toMatch(/\b\d{3,} generated/);
});
