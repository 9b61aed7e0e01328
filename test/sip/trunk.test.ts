import { hash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { BILLING, CALLER, calling, lineTool, transferTool } from "../phone/scene.ts";
import { functionTool } from "../support/gateway.ts";
import { inFrames, PHONE, spoken } from "../support/providers/fake-speech-audio.ts";
import { lacksPeers, NUMBER, startSip } from "./scene.ts";
import { rtp, startTrunk, udpSocket } from "./scripted-trunk.ts";

const LOGIN = { username: "depot", password: 'pä"ss $word' };
const CHALLENGE = 'Proxy-Authenticate: Digest realm="trunk", nonce="n1", qop="auth"';

async function startTrunked({ credentials, ...options } = {}) {
  const trunk = await startTrunk();
  const scene = await startSip({ address: trunk.address, ...credentials }, options);
  return {
    ...scene,
    trunk,
    async callIn({ headers, ...dialog } = {}) {
      const call = await trunk.newCall(scene.port, dialog);
      expect((await call.invite({ headers })).status).toBe(200);
      await call.hears("Depot here.");
      await scene.atRest();
      return call;
    },
  };
}

async function keyIn(call, keys) {
  for (const key of keys) await call.pressByInfo(key);
}

/** RFC 2617, section 3.2.2.1. */
function expectDigest(request) {
  const pairs = request.header("Proxy-Authorization").matchAll(/(\w+)="?([^",]+)/g);
  const { username, uri, nc, cnonce, response } = Object.fromEntries([...pairs].map(([, ...pair]) => pair));
  const md5 = (...parts) => hash("md5", parts.join(":"));
  const [method, target] = request.line.split(" ");
  expect([username, uri]).toEqual([LOGIN.username, target]);
  expect(response).toBe(md5(md5(username, "trunk", LOGIN.password), "n1", nc, cnonce, "auth", md5(method, uri)));
}

describe.skipIf(lacksPeers)("inbound", () => {
  test("a trunk reaches its own numbers only, however it spells them, with no restart for a new one", async () => {
    const { trunk, port, bind, gateway } = await startTrunked();
    const other = await startTrunk("127.0.0.3");
    const statusOf = async (from, uri) => (await (await from.newCall(port, { uri })).invite()).status;
    const london = "sip:02079460123@127.0.0.1";
    expect(await statusOf(other, london)).toBe(403);

    const { id } = await bind({
      number: "+442079460123",
      credentials: { address: "trunk.invalid", source_addresses: ["127.0.0.3/32"] },
      limits: { max_concurrent_calls: 0 },
    });

    for (const uri of ["sip:14155550100@127.0.0.1", "sip:4155550100;npdi@127.0.0.1;user=phone", `tel:${NUMBER}`])
      expect(await statusOf(trunk, uri)).toBe(200);
    expect(await statusOf(other, london)).toBe(486);
    expect(await statusOf(trunk, london)).toBe(404);
    expect(await statusOf(other, `sip:${NUMBER}@127.0.0.1`)).toBe(404);
    await gateway.call("DELETE", `/api/v1/numbers/${id}`);
    expect(await statusOf(other, london)).toBe(403);
  });

  test.each([
    [{ from: "tel:4155550111;phone-context=+1" }, CALLER],
    [{ headers: [`P-Asserted-Identity: "Bo" <sip:${BILLING}@x.invalid>`] }, BILLING],
    [{ headers: ["Privacy: id"] }, undefined],
    [{ from: "sip:anonymous@anonymous.invalid" }, undefined],
  ])("the caller of %j is %s", async (dialog, number) => {
    const { callIn, backend, trunk } = await startTrunked({
      script: [calling("find"), calling("end_call")],
      tools: (to) => [functionTool(to, "find"), lineTool("end_call")],
    });
    await keyIn(await callIn(dialog), "1#");

    const bye = await trunk.receives("BYE");
    trunk.reply(bye, "200 OK");
    expect(backend.requests[0].body.caller.number).toBe(number);
    expect(bye.header("To")).toContain(dialog.from ?? CALLER);
  });

  test("what the gateway cannot serve is refused with the reason, and starts no session", async () => {
    const { trunk, port, sessions } = await startTrunked();
    const statusOf = async (change) => {
      const call = await trunk.newCall(port);
      return (await call.invite(change(call))).status;
    };

    expect(await statusOf(({ sdp }) => ({ body: sdp({ types: "9 18" }) }))).toBe(488);
    expect(await statusOf(({ sdp }) => ({ body: sdp().replace("RTP/AVP", "RTP/SAVP") }))).toBe(488);
    expect(await statusOf(() => ({ body: "no type" }))).toBe(400);
    expect(await statusOf(() => ({ headers: ["Require: 100rel"] }))).toBe(420);
    expect((await (await trunk.newCall(port)).request("MESSAGE")).status).toBe(405);
    expect((await (await trunk.newCall(port)).request("OPTIONS")).status).toBe(200);
    expect(await sessions()).toEqual([]);
  });

  test("a caller who gives up before the answer leaves nothing behind", async () => {
    const { trunk, port, gateway, endsAs, shown } = await startTrunked();
    const { sessions } = gateway.internals;
    const start = sessions.start.bind(sessions);
    const held = [];
    sessions.start = (request) => new Promise((resolve) => held.push(() => resolve(start(request))));
    const call = await trunk.newCall(port);
    const { number, branch, final } = call.start("INVITE", { body: call.sdp() });
    await expect.poll(() => held).toHaveLength(1);

    call.start("CANCEL", { number, branch });

    expect((await final()).status).toBe(487);
    held[0]();
    await endsAs("caller_ended");
    expect((await shown()).active_calls).toBe(0);
  });

  test("an INVITE with no offer gets one, and a hold stops the agent until it is lifted", async () => {
    const { trunk, port, atRest, llm } = await startTrunked({ script: [{ text: "Welcome back." }] });
    const call = await trunk.newCall(port);
    expect((await call.invite({ body: "", answer: call.sdp() })).body).toMatch(/m=audio \d+ RTP\/AVP 0 8 101/);
    await call.hears("Depot here.");
    await atRest();

    expect((await call.invite({ body: call.sdp({ direction: "sendonly" }) })).body).toContain("a=recvonly");
    await keyIn(call, "1#");
    const moved = await trunk.openMedia();
    expect((await call.invite({ body: moved.sdp() })).body).toContain("a=sendrecv");
    await keyIn(call, "2#");

    await moved.hears("Welcome back.");
    expect(llm.requests.map(({ messages }) => messages.at(-1).content)).toEqual(["[Keypad: 2]"]);
  });

  test("packets out of order are understood, and a stranger's are not heard", async () => {
    const { callIn, llm } = await startTrunked({ script: [{ text: "Heard." }] });
    const call = await callIn();
    const [ignoredSource, latecomer] = [await udpSocket("127.0.0.9"), await udpSocket("127.0.0.2")];
    const packetsOf = (text, first) =>
      inFrames(spoken(text, PHONE), PHONE).map((frame, at) => rtp(0, first + at, at * 160, frame));
    const [first, ...rest] = packetsOf("where is my parcel", 65_520);

    for (const packet of packetsOf("refund", 100)) await call.sendRtp(packet, ignoredSource.socket);
    await call.sendRtp(first);
    for (const packet of packetsOf("cancel", 200)) await call.sendRtp(packet, latecomer.socket);
    for (const at of rest.keys()) await call.sendRtp(rest[at ^ 1] ?? rest[at]);

    await call.hears("Heard.");
    expect(llm.requests[0].messages.at(-1).content).toBe("where is my parcel");
    expect([ignoredSource.received, latecomer.received]).toEqual([[], []]);
  });

  test("a far end that names other addresses than its own is answered where it sends from", async () => {
    const { trunk, port, gateway } = await startTrunked();
    const elsewhere = await udpSocket("127.0.0.9");
    const named = await udpSocket("127.0.0.8");
    const call = await trunk.newCall(port, { ownContact: `Contact: <sip:far@127.0.0.9:${elsewhere.port}>` });
    await call.invite({ body: call.sdp({ at: "127.0.0.8" }).replace(`${call.port}`, named.port) });
    await expect.poll(() => call.sendRtp(rtp(0, 1, 0, [0xff])).then(() => call.received.length)).toBeGreaterThan(0);
    expect((await call.request("REFER", [`Refer-To: <sip:${BILLING}@127.0.0.2>`])).status).toBe(403);

    const stopped = gateway.stop();

    trunk.reply(await trunk.receives("BYE"), "200 OK");
    await stopped;
    expect(elsewhere.received).toEqual([]);
  });

  test("requests in a call follow the route that the trunk recorded", async () => {
    const edge = await startTrunk("127.0.0.3");
    const { callIn } = await startTrunked({
      credentials: { source_addresses: ["127.0.0.3"] },
      script: [calling("end_call")],
      tools: [lineTool("end_call")],
    });
    const routes = [`<sip:${edge.address};lr>`, "<sip:core.invalid;lr>"];

    await keyIn(await callIn({ headers: [`Record-Route: ${routes.join(", ")}`] }), "1#");

    const bye = await edge.receives("BYE");
    edge.reply(bye, "200 OK");
    expect(bye.all("Route").map((line) => line.replace(/^Route:\s*/, ""))).toEqual(routes);
  });

  test("a call with no RTP is ended", async () => {
    const { trunk, port, endsAs } = await startTrunked({ env: { CALLWRIGHT_SIP_MEDIA_TIMEOUT_SECONDS: "1" } });
    await (await trunk.newCall(port)).invite();

    trunk.reply(await trunk.receives("BYE"), "200 OK");

    await endsAs("connection_lost");
  });

  test("sip_request keeps the model's text as text, and the proxy's headers to itself", async () => {
    const config = { method: "MESSAGE", headers: { "X-Note": "{{arguments.body}}" } };
    const body = "Grüße\r\nCallwright-Next-Hop: sip:127.0.0.9\r\n\r\nBYE";
    const { callIn, trunk, llm } = await startTrunked({
      script: [calling("sip_request", { body }), { text: "Sent." }],
      tools: [lineTool("sip_request", config)],
    });
    const call = await callIn();
    await keyIn(call, "1#");

    const message = await trunk.receives("MESSAGE");
    trunk.reply(message, "202 Accepted");

    await call.hears("Sent.");
    expect([message.body, message.all("Callwright-Next-Hop")]).toEqual([body, []]);
    expect(message.header("X-Note")).toBe("Grüße Callwright-Next-Hop: sip:127.0.0.9 BYE");
    expect(llm.lastToolResult()).toContain("202 Accepted");
  });
});

describe.skipIf(lacksPeers)("outbound", () => {
  test("a challenge is answered, and the number is written as the trunk wants it", async () => {
    const { trunk, callOut, gateway } = await startTrunked({ credentials: { ...LOGIN, dial_prefix: "00" } });
    const media = await trunk.openMedia();
    const placed = callOut(CALLER);

    trunk.reply(await trunk.receives("INVITE"), "407 Proxy Authentication Required", [CHALLENGE]);
    const invite = await trunk.receives("INVITE");
    trunk.reply(invite, "200 OK", [], media.sdp());

    await media.hears("Depot here.");
    expectDigest(invite);
    expect(invite.line).toBe(`INVITE sip:0014155550111@${trunk.address} SIP/2.0`);
    expect(invite.header("From")).toContain("sip:14155550100@");
    expect((await placed).status).toBeLessThan(300);
    expect((await gateway.request("GET", "/api/v1/numbers")).text).not.toContain("$word");
  });

  test("a refusal, a busy line and a call given up each say so", async () => {
    const { trunk, callOut, endsAs, gateway, sessions } = await startTrunked();
    const refused = callOut(CALLER);
    trunk.reply(await trunk.receives("INVITE"), "407 Proxy Authentication Required", [CHALLENGE]);
    expect((await refused).body.error.message).toMatch(/407.*username and password/);
    await endsAs("call_failed");

    void callOut(CALLER);
    trunk.reply(await trunk.receives("INVITE"), "486 Busy Here");
    await endsAs("busy");

    const ringing = callOut(CALLER);
    const invite = await trunk.receives("INVITE");
    trunk.reply(invite, "180 Ringing");
    await ringing;
    await gateway.session((await sessions())[0].id).end();
    const cancel = await trunk.receives("CANCEL");
    expect(cancel.header("Call-ID")).toBe(invite.header("Call-ID"));

    // The answer crosses the CANCEL.
    trunk.reply(invite, "200 OK", [], (await trunk.openMedia()).sdp());
    expect((await trunk.receives("BYE")).header("Call-ID")).toBe(invite.header("Call-ID"));
  });
});

describe.skipIf(lacksPeers)("a cold transfer", () => {
  async function transferring({ credentials, config } = {}) {
    const script = [calling("transfer_call"), { text: "Sorry." }];
    const scene = await startTrunked({ credentials, script, tools: [transferTool(config)] });
    const call = await scene.callIn();
    await keyIn(call, "0#");
    return { ...scene, call };
  }

  test("to a number goes by REFER, with a challenge, and is done only once the far end says so", async () => {
    const { trunk, call, record, endsAs } = await transferring({ credentials: LOGIN });
    trunk.reply(await trunk.receives("REFER"), "407 Proxy Authentication Required", [CHALLENGE]);
    const refer = await trunk.receives("REFER");
    trunk.reply(refer, "202 Accepted");
    await call.notify("180 Ringing");
    expect((await record()).status).toBe("active");

    await call.notify("200 OK");

    const bye = await trunk.receives("BYE");
    await endsAs("transferred");
    expectDigest(refer);
    expect(refer.header("Refer-To")).toBe(`<sip:${BILLING}@${trunk.address}>`);
    expect([refer.header("CSeq"), bye.header("CSeq")]).toEqual(["2 REFER", "3 BYE"]);
  });

  test("that is not answered in time returns the caller, and a late answer still takes them", async () => {
    const { trunk, call, llm, endsAs } = await transferring({ config: { timeout_seconds: 1 } });
    trunk.reply(await trunk.receives("REFER"), "202 Accepted");

    await call.hears("Sorry.");
    expect(llm.lastToolResult()).toContain("Nobody answered");
    await call.notify("200 OK");

    await trunk.receives("BYE");
    await endsAs("caller_ended");
  });

  test("becomes a call of the gateway's own where REFER is forbidden, and returns the caller if that is busy", async () => {
    const { trunk, call, llm } = await transferring();
    trunk.reply(await trunk.receives("REFER"), "403 Forbidden");

    const invite = await trunk.receives("INVITE");
    trunk.reply(invite, "486 Busy Here");

    await call.hears("Sorry.");
    expect(invite.line).toContain(BILLING);
    expect(llm.lastToolResult()).toContain("busy");
  });

  test("to several at once joins the first to answer, and can bring the caller back", async () => {
    const { trunk, callIn, gateway, sessions } = await startTrunked();
    await callIn();
    const { phones, sessions: live } = gateway.internals;
    const transfer = { type: "connect", to: [["ext:1", "ext:2"]], headers: { "X-Case": "7\r\nVia: x" } };
    const session = await live.get((await sessions())[0].id);
    const refused = await phones.control(session, { ...transfer, headers: { "Callwright-Next-Hop": "sip:127.0.0.9" } });
    expect(refused.reason).toContain("cannot be set");

    const result = phones.control(session, transfer);
    const [slow, quick] = [await trunk.receives("INVITE"), await trunk.receives("INVITE")];
    trunk.reply(slow, "180 Ringing");
    trunk.reply(quick, "200 OK", [], (await trunk.openMedia()).sdp());
    expect((await trunk.receives("CANCEL")).line).toBe(slow.line.replace("INVITE", "CANCEL"));
    trunk.hangUp(quick);

    expect(await result).toEqual({ status: "done" });
    expect([quick.header("X-Case"), Boolean(session.conversation.ended)]).toEqual(["7 Via: x", false]);
  });

  test("with digits to key is bridged, and the caller's leaving ends both calls", async () => {
    const destinations = [{ label: "billing", number: BILLING, extension: "4" }];
    const { trunk, call, gateway } = await transferring({ config: { destinations } });
    const media = await trunk.openMedia();
    const invite = await trunk.receives("INVITE");
    trunk.reply(invite, "200 OK", [], media.sdp());

    const ends = () => media.received.filter((packet) => packet[1] === 96 && packet[13] & 0x80);
    await expect.poll(() => ends().map((packet) => packet[12])).toEqual([4, 4, 4]);
    expect(await gateway.internals.phones.hasBridgedCalls()).toBe(true);
    await call.request("BYE");
    await expect.poll(() => gateway.internals.phones.hasBridgedCalls()).toBe(false);

    expect((await trunk.receives("BYE")).header("Call-ID")).toBe(invite.header("Call-ID"));
  });
});
