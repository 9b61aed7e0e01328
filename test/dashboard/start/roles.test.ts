import { expect, test } from "vitest";
import { addMember, PASSWORD } from "../../support/people.ts";
import { openDashboard } from "../harness.ts";
import { furnish, routesOnShow } from "./tour.ts";

const CONTROLS = ":is(button:enabled, summary, a.button, label.button):visible:not([data-pressed])";
/** For a page whose buttons make more buttons. */
const MOST_PRESSES = 60;

test.each(["viewer", "analyst"])(
  "nothing that is on show to the role %s is refused",
  async (role) => {
    const { gateway, items } = await furnish();
    const { email } = await addMember(gateway, role);
    const dashboard = await openDashboard(gateway);
    const { tab, visit } = dashboard;
    const headers = { "x-requested-with": "dashboard" };
    await tab.request.post(`${gateway.url}/api/v1/sign-in-password`, { headers, data: { email, password: PASSWORD } });
    await tab.reload();
    await tab.getByRole("button", { name: email }).waitFor();

    const refused = [];
    const forms = [];
    const inFlight = new Set();
    let doing = "opening";
    tab.on("request", (request) => request.resourceType() === "fetch" && inFlight.add(request));
    tab.on("requestfailed", (request) => inFlight.delete(request));
    tab.on("response", (response) => {
      inFlight.delete(response.request());
      if (response.status() === 403) refused.push(`${doing}: ${response.request().method()} ${response.url()}`);
    });
    const settle = async () => {
      await tab.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
      await expect.poll(() => inFlight.size).toBe(0);
    };
    /** Presses the next control of an open dialog, or else of the page. Those that close a dialog come last. */
    const pressNext = async (route) => {
      const root = (await tab.locator("dialog[open]").count())
        ? tab.locator("dialog[open]").last()
        : tab.locator("main");
      const pressed = await root.locator(CONTROLS).evaluateAll((controls, skipped) => {
        const nameOf = (control) => control.ariaLabel ?? control.textContent;
        const fresh = controls.filter((control) => !control.matches("a") || !skipped.includes(control.href));
        const control = fresh.find((each) => !/^(Close|Cancel)$/.test(nameOf(each))) ?? fresh[0];
        if (!control) return undefined;
        control.dataset.pressed = "";
        const isFileInput = control.matches("label");
        // A download is no request of the page's, so it is fetched instead.
        if (control.matches("a") && !control.hash) void fetch(control.href).catch(() => {});
        else if (!isFileInput) control.click();
        return { name: nameOf(control), href: control.href, isFileInput };
      }, followed);
      if (!pressed) return false;
      doing = `${route}, ${pressed.name}`;
      if (pressed.href) followed.push(pressed.href);
      if (pressed.isFileInput && route !== "/calls/report") refused.push(`${doing}: takes a file`);
      await settle();
      if (await tab.locator("dialog[open] form [required]").count()) forms.push(doing);
      if (pressed.href && !tab.url().endsWith(route)) await visit(route);
      return true;
    };

    const followed = [];
    let presses = 0;
    for (const route of await routesOnShow(dashboard, items)) {
      doing = route;
      await visit(route);
      await settle();
      for (let left = MOST_PRESSES; left > 0 && (await pressNext(route)); left--) presses++;
      await tab.keyboard.press("Escape");
    }

    expect(refused).toEqual([]);
    // An empty form is stopped by the browser, before the gateway could refuse it.
    expect(forms).toEqual([]);
    expect(presses).toBeGreaterThan(role === "viewer" ? 30 : 3);
  },
  300_000,
);
