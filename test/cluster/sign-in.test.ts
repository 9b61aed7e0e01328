import { expect, test } from "vitest";
import { startCluster } from "./scene.ts";

test("a sign-in made on one node works on another, until its key is revoked", async () => {
  const cluster = await startCluster();
  const [one, other] = await Promise.all([cluster.node(), cluster.node()]);
  const { id, key } = await one.call("POST", "/api/v1/api-keys", { name: "Colleague", scope: "read" });
  const { headers } = await fetch(`${one.url}/api/v1/sign-in`, { method: "POST", headers: { "x-api-key": key } });
  const [cookie] = headers.get("set-cookie").split(";");
  const status = async () => (await fetch(`${other.url}/api/v1/me`, { headers: { cookie } })).status;

  await expect.poll(status).toBe(200);
  await one.call("DELETE", `/api/v1/api-keys/${id}`);
  await expect.poll(status).toBe(401);
});
