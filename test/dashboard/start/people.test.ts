import { createServer } from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { expect, test } from "vitest";
import { readSettings } from "../../../src/settings.ts";
import { startGateway } from "../../support/gateway.ts";
import { listenForTest } from "../../support/http-server.ts";
import { addMember, addWorkspace, browserAt, PASSWORD } from "../../support/people.ts";
import { openTab } from "../../web/harness.ts";
import { openDashboard } from "../harness.ts";

const EMAIL = "pat@example.com";
const CLIENT = { client_id: "callwright", client_secret: "client-secret-0123456789abcdef" };
const ACCOUNTS = {
  pat: { email: "Pat@Example.com", email_verified: true },
  successor: { email: EMAIL, email_verified: true },
  unverified: { email: EMAIL, email_verified: false },
  stranger: { email: "stranger@example.com", email_verified: true },
};

const sees = (tab, text) => tab.getByText(text).first().waitFor();
const sectionsIn = (tab) => tab.getByRole("navigation", { name: "Main" }).getByRole("link").allTextContents();

/** oidc-provider, on another site than the gateway. Its sign-in page is a link for each account. */
async function startWithProvider(env = {}) {
  const server = createServer();
  const issuer = (await listenForTest(server)).replace("127.0.0.1", "localhost");
  const gateway = await startGateway({
    env: {
      CALLWRIGHT_OIDC_ISSUER: issuer,
      CALLWRIGHT_OIDC_CLIENT_ID: CLIENT.client_id,
      CALLWRIGHT_OIDC_CLIENT_SECRET: CLIENT.client_secret,
      CALLWRIGHT_LOG_LEVEL: "error",
      ...env,
    },
  });
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const provider = new Provider(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [`${gateway.url}/api/v1/sso-callback`] }],
    jwks: { keys: [await exportJWK(privateKey)] },
    claims: { email: ["email", "email_verified"] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 600, Session: 60 },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId, ...ACCOUNTS[accountId] }) }),
  });
  const protocol = provider.callback();
  server.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return protocol(request, response);
    const accountId = request.url.split("?")[1];
    const links = [...Object.keys(ACCOUNTS), "cancel"].map((name) => `<a href="?${name}">${name}</a>`);
    if (!accountId) return response.setHeader("content-type", "text/html").end(links.join(" "));
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid email");
    const agreed = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, accountId in ACCOUNTS ? agreed : { error: "access_denied" });
  });
  const tab = await openTab();
  const begin = async (url = gateway.url) => {
    await tab.context().clearCookies();
    await tab.goto("about:blank");
    await tab.goto(url);
    await tab.getByRole("link", { name: "Continue with single sign-on" }).click();
  };
  const choose = (account) => tab.getByRole("link", { name: account, exact: true }).click();
  const signInAs = (account, url) => begin(url).then(() => choose(account));
  return { gateway, tab, begin, choose, signInAs };
}

test("OpenID Connect admits only an invited person with a verified address, to each of their workspaces", async () => {
  const { gateway, tab, signInAs } = await startWithProvider();
  const invited = await gateway.call("POST", "/api/v1/members", { email: EMAIL, role: "editor" });
  await (await addWorkspace(gateway, "North")).call("POST", "/api/v1/members", { email: EMAIL, role: "viewer" });
  const refusals = { stranger: "no open invitation", unverified: "not verified", cancel: "was cancelled" };
  for (const [account, refusal] of Object.entries(refusals)) {
    await signInAs(account);
    await sees(tab, refusal);
  }
  expect(await gateway.call("GET", "/api/v1/members")).toMatchObject([{ status: "invited" }]);

  await signInAs("pat", invited.link);
  await tab.getByLabel("Workspace").waitFor();
  expect(await tab.getByLabel("Workspace").getByRole("option").allTextContents()).toEqual(["Default", "North"]);
  expect((await browserAt(gateway).join(invited)).status).toBe(401);
  expect((await gateway.call("GET", "/api/v1/audit-log?action=sign_in"))[0].details).toEqual({ method: "sso" });

  await signInAs("successor");
  await sees(tab, "no open invitation");
  await signInAs("pat");
  await sees(tab, EMAIL);
});

test("the provider's answer counts only in the browser that asked, and with its own nonce", async () => {
  const { gateway, tab, begin, choose } = await startWithProvider({ CALLWRIGHT_PASSWORDS: "off" });
  const invited = await gateway.call("POST", "/api/v1/members", { email: EMAIL, role: "viewer" });
  expect((await browserAt(gateway).join(invited)).status).toBe(403);

  await begin();
  await tab.getByRole("link", { name: "cancel" }).waitFor();
  await tab.context().clearCookies({ name: /_sso$/ });
  await choose("pat");
  await sees(tab, "began in another browser");

  for (const parameter of ["nonce", "code_challenge"]) {
    await tab.context().clearCookies();
    const { location } = (await tab.request.get(`${gateway.url}/api/v1/sso`, { maxRedirects: 0 })).headers();
    const altered = new URL(location);
    altered.searchParams.set(parameter, "x".repeat(43));
    await tab.goto(altered.href);
    await choose("pat");
    await sees(tab, "Single sign-on failed");
  }
  expect(await gateway.call("GET", "/api/v1/members")).toMatchObject([{ status: "invited" }]);
});

test("the doctor finds the provider, or names the setting to check", async () => {
  const { gateway } = await startWithProvider();
  const elsewhere = `${gateway.internals.settings.sso.issuer}/other`;
  const mistaken = await startGateway({ env: { CALLWRIGHT_OIDC_ISSUER: elsewhere, CALLWRIGHT_OIDC_CLIENT_ID: "any" } });
  const verdictOf = async ({ call }) =>
    (await call("POST", "/api/v1/doctor")).checks.find(({ kind }) => kind === "sign_in");

  expect(await verdictOf(gateway)).toMatchObject({ status: "passed" });
  expect(await verdictOf(mistaken)).toMatchObject({
    status: "failed",
    message: expect.stringContaining("OIDC_ISSUER"),
  });
});

test("settings for OpenID Connect that cannot work are refused", () => {
  const client = { CALLWRIGHT_OIDC_CLIENT_ID: "callwright" };
  expect(() => readSettings(client)).toThrow("CALLWRIGHT_OIDC_ISSUER");
  expect(() => readSettings({ CALLWRIGHT_PASSWORDS: "off" })).toThrow("CALLWRIGHT_OIDC_ISSUER");
  expect(() => readSettings({ ...client, CALLWRIGHT_OIDC_ISSUER: "http://localhost.example" })).toThrow("https://");
});

test("an owner invites someone, who joins, sees only what their role opens, and is removed", async () => {
  const gateway = await startGateway();
  const owner = await openDashboard(gateway);
  await owner.follow("Settings");
  await owner.follow("Members");
  await owner.press("Invite someone");
  await owner.dialog.field("E-mail").fill(EMAIL);
  await owner.dialog.field("Role").selectOption("analyst");
  await owner.dialog.press("Invite");
  const link = await owner.tab.getByRole("dialog").locator("pre").textContent();
  await owner.dialog.press("Done");
  await owner.expectAccessible("members");
  await owner.tab.setViewportSize({ width: 340, height: 700 });
  const address = owner.tab.getByRole("table").locator("strong");
  expect(await address.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
  await owner.tab.setViewportSize({ width: 1440, height: 900 });

  const tab = await openTab();
  await tab.goto(link);
  await tab.getByLabel("Password").fill("short");
  await tab.keyboard.press("Enter");
  await sees(tab, "A few unrelated words");
  await tab.getByLabel("Password").fill(PASSWORD);
  await tab.keyboard.press("Enter");
  await tab.getByRole("button", { name: EMAIL }).waitFor();
  expect(await sectionsIn(tab)).toContain("Tool health");
  expect((await sectionsIn(tab)).filter((name) => /Conversations|Settings|Get started/.test(name))).toEqual([]);
  expect(await tab.locator("body").textContent()).not.toMatch(/workspace/i);
  await tab.goto(`${gateway.url}/#/alerts`);
  await sees(tab, "No alerts yet");
  expect(await tab.getByRole("button", { name: /New alert|budget/ }).count()).toBe(0);
  await tab.goto(`${gateway.url}/#/calls`);
  await sees(tab, "Your role does not open this page");

  await owner.press(`Remove ${EMAIL}`);
  await owner.dialog.press("Remove");
  await owner.sees("No members yet");
  await tab.getByRole("link", { name: "Tool health" }).click();
  await tab.getByRole("heading", { name: "Sign in" }).waitFor();
  await owner.follow("Audit log");
  await owner.field("Action").selectOption("Removed a member");
  await expect
    .poll(() => owner.tab.locator("tbody").innerText())
    .toMatch(/^Removed a member.*pat@example.com\s+Role: Analyst$/s);
  await owner.expectAccessible("audit log");
});

test("someone in two workspaces signs in with a password, switches, and changes it", async () => {
  const gateway = await startGateway();
  for (const name of ["North", "South"]) {
    const workspace = await addWorkspace(gateway, name);
    await workspace.call("POST", "/api/v1/assistants", { name: `${name} desk`, system_prompt: "Help." });
    await addMember(workspace, "editor", { email: EMAIL });
  }
  const tab = await openTab();
  await tab.goto(gateway.url);
  await tab.getByLabel("E-mail").fill(EMAIL);
  await tab.getByLabel("Password").fill(PASSWORD);
  await tab.keyboard.press("Enter");
  await sees(tab, "South desk");

  const [other] = await Promise.all([tab.waitForEvent("popup"), tab.evaluate(() => void open("./"))]);
  await sees(other, "South desk");
  await tab.getByLabel("Workspace").selectOption({ label: "North" });
  await Promise.all([sees(tab, "North desk"), sees(other, "North desk")]);

  await tab.getByRole("button", { name: EMAIL }).click();
  await tab.getByLabel("Current password").fill(PASSWORD);
  await tab.getByLabel("New password").fill("a different long phrase");
  await tab.keyboard.press("Enter");
  await sees(tab, "Your password is changed");
  expect((await browserAt(gateway).signIn(EMAIL, "a different long phrase")).status).toBe(200);
});
