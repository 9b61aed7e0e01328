import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { Egress } from "../../src/egress/egress.ts";
import { AddressPolicy, isPublicAddress } from "../../src/egress/policy.ts";
import { startHttpServer } from "../support/http-server.ts";

// These open no socket.
describe("the address policy", () => {
  test.each([
    ..."0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.31.0.1 192.0.0.8 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255".split(
      " ",
    ),
    ...":: ::1 ::ffff:10.0.0.1 ::ffff:7f00:1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 fc00::1 fe80::1 fec0::1 ff02::1 nonsense".split(
      " ",
    ),
  ])("%s is not public", (address) => {
    expect(isPublicAddress(address)).toBe(false);
  });

  test.each(["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1"])("%s is public", (address) => {
    expect(isPublicAddress(address)).toBe(true);
  });

  test("no spelling of a private address passes", () => {
    const policy = new AddressPolicy([]);
    const octet = fc.nat(255);
    fc.assert(
      fc.property(fc.constantFrom(10, 127), octet, octet, octet, (a, b, c, d) => {
        const number = ((a * 256 + b) * 256 + c) * 256 + d;
        for (const host of [
          `${a}.${b}.${c}.${d}`,
          number,
          `0x${number.toString(16)}`,
          `0${a.toString(8)}.${b}.${c}.${d}`,
          `[::ffff:${a}.${b}.${c}.${d}]`,
        ]) {
          expect(policy.refuseUrl(new URL(`https://${host}/`))).toContain("CALLWRIGHT_EGRESS_ALLOW");
        }
      }),
      { seed: 7 },
    );
  });

  test.each([
    ["http://127.0.0.1:3000", "http://localhost:3000/x", true],
    ["http://localhost:3000", "http://[::1]:3000/x", true],
    ["http://127.0.0.1:3000", "http://127.0.0.1:3001/x", false],
    ["http://127.0.0.1:3000", "http://127.0.0.2:3000/x", false],
    ["10.0.0.0/8", "http://10.9.8.7:81/", true],
    ["10.0.0.0/8", "http://93.184.216.34/", false],
    ["10.0.0.0/8", "ftp://10.9.8.7/", false],
  ])("with %s listed, %s is admitted: %s", (entry, url, isAdmitted) => {
    expect(new AddressPolicy([entry]).refuseUrl(new URL(url)) === undefined).toBe(isAdmitted);
  });

  test("a name is refused if any of its addresses is private", async () => {
    const resolving = (...addresses) =>
      new Egress([], async () => addresses.map((address) => ({ address, family: 4 })));
    const url = new URL("https://shop.test/");
    expect(await resolving("93.184.216.34").refusalOf(url)).toBeUndefined();
    expect(await resolving("93.184.216.34", "10.0.0.1").refusalOf(url)).toMatchObject({ code: "blocked" });
  });
});

describe("requests", () => {
  function sender(allowlist, resolve) {
    const egress = new Egress(allowlist, resolve);
    onTestFinished(() => egress.close());
    return (url, fields) =>
      egress.send({
        url: new URL(url),
        method: "POST",
        headers: {},
        signal: new AbortController().signal,
        maxRedirects: 3,
        ...fields,
      });
  }
  const redirecting = (status, location) =>
    startHttpServer(({ path }) => (path === "/" ? { status, headers: { location } } : { text: "moved" }));

  test("the address that a name resolves to at connection time is the one checked", async () => {
    const server = await startHttpServer();
    const toLoopback = async () => [{ address: "127.0.0.1", family: 4 }];
    const named = server.url.replace("127.0.0.1", "shop.test");

    await expect(sender([], toLoopback)(named.replace("http:", "https:"))).rejects.toMatchObject({
      code: "blocked",
      sent: false,
    });
    await expect(sender(["127.0.0.2/32"], toLoopback)(named)).rejects.toMatchObject({ code: "blocked" });
    expect(server.requests).toEqual([]);
    expect((await sender(["127.0.0.0/8"], toLoopback)(named)).status).toBe(200);
  });

  test("a redirect to an unlisted server is not followed", async () => {
    const unlisted = await startHttpServer();
    const listed = await redirecting(307, unlisted.url);
    await expect(sender([listed.url])(listed.url)).rejects.toMatchObject({ code: "blocked", sent: true });
    expect(unlisted.requests).toEqual([]);
  });

  test("credentials follow a redirect within an origin, and no further", async () => {
    const other = await startHttpServer();
    const [near, far] = [await redirecting(307, "/next"), await redirecting(307, other.url)];
    const send = sender([near.url, far.url, other.url]);
    const fields = { headers: { authorization: "Bearer x", "x-custom": "y" }, body: "data" };

    await send(near.url, fields);
    await send(far.url, fields);
    await expect(send(far.url, { ...fields, bodyIsSecret: true })).rejects.toMatchObject({ code: "blocked" });

    expect(near.requests[1]).toMatchObject({ method: "POST", text: "data", headers: fields.headers });
    expect(other.requests).toHaveLength(1);
    expect(Object.keys(other.requests[0].headers)).not.toEqual(
      expect.arrayContaining([expect.stringMatching(/authorization|x-custom/)]),
    );
  });

  test("a 303 becomes a GET, and a loop ends", async () => {
    const [seeOther, loop] = [await redirecting(303, "/next"), await redirecting(308, "/")];
    const send = sender([seeOther.url, loop.url]);
    await send(seeOther.url, { body: "data" });
    expect(seeOther.requests[1]).toMatchObject({ method: "GET", text: "" });
    await expect(send(loop.url)).rejects.toMatchObject({ code: "too_many_redirects" });
  });

  test("a request abandoned before it connects never leaves", async () => {
    const server = await startHttpServer();
    const send = sender([server.url]);
    const aborter = new AbortController();
    const abandoned = send(`${server.url}/abandoned`, { signal: aborter.signal });
    aborter.abort();

    await expect(abandoned).rejects.toMatchObject({ code: "aborted", sent: false });
    await send(`${server.url}/later`);
    expect(server.requests.map(({ path }) => path)).toEqual(["/later"]);
  });
});
