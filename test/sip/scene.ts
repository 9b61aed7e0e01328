import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";
import { delimiter, dirname } from "node:path";
import { expect, onTestFinished } from "vitest";
import { spawnCli } from "../support/cli.ts";
import { startGateway, temporaryDirectory } from "../support/gateway.ts";
import { startHttpServer } from "../support/http-server.ts";
import { findProgram, requireProgram } from "../support/programs.ts";
import { startFakeDeepgram } from "../support/providers/fake-deepgram.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

export const NUMBER = "+14155550100";

/** Without the Debian packages kamailio, baresip-core and sip-tester, the suites are skipped; in CI they fail. */
export const lacksPeers = !process.env.CI && !["kamailio", "baresip", "sipp"].every(findProgram);

// Each is handed out once, as its taker may not have bound it yet.
const handedOut = new Set();

/** For programs that cannot take port 0. It lies below the ports that the kernel hands out, and above RTP's. */
export async function freePort(host = "127.0.0.1") {
  for (;;) {
    const port = 20_000 + 4 * randomInt(3000);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const [tcp, udp] = [createServer().listen(port, host), createSocket("udp4").bind(port, host)];
    const bound = await Promise.allSettled([once(tcp, "listening"), once(udp, "listening")]);
    await Promise.all([tcp, udp].map((socket) => new Promise((resolve) => socket.close(resolve))));
    if (bound.every(({ status }) => status === "fulfilled")) return port;
  }
}

/** `callwright sip-proxy`, stopped in order so that it takes Kamailio with it. */
export function startProxy(dataDir) {
  const PATH = [dirname(requireProgram("kamailio")), process.env.PATH].join(delimiter);
  const proxy = spawnCli(["sip-proxy"], { env: { PATH, CALLWRIGHT_DATA_DIR: dataDir } });
  const stop = (signal = "SIGTERM") => {
    proxy.child.kill(signal);
    return proxy.exited;
  };
  onTestFinished(() => stop());
  return { ...proxy, stop };
}

/** Kamailio, and a gateway whose one assistant has NUMBER at the trunk that `credentials` describes. */
export async function startSip(credentials, { script = [], tools = [], settings, number, env, fault = null } = {}) {
  const [llm, deepgram, backend] = await Promise.all([
    startScriptedLlm(script),
    startFakeDeepgram(),
    startHttpServer(),
  ]);
  const dataDir = temporaryDirectory();
  const proxy = startProxy(dataDir);
  const [port, linkPort] = [await freePort(), await freePort()];
  const ports = { CALLWRIGHT_SIP_PORT: `${port}`, CALLWRIGHT_SIP_LINK_PORT: `${linkPort}` };
  const quiet = { CALLWRIGHT_LOG_LEVEL: process.env.CALLWRIGHT_LOG_LEVEL ?? "silent" };
  const options = { dataDir, env: { ...llm.env, ...deepgram.env, ...ports, ...quiet, ...env }, allow: [backend.url] };
  const gateway = await startGateway(options);
  const assistant = await gateway.parseAgentDocument({
    name: "Depot",
    system_prompt: "Help the caller.",
    first_message: "Depot here.",
    voice: { provider: "deepgram" },
    transcriber: { provider: "deepgram" },
    caller_identity: { enabled: true },
    call_handling: { speculate: false },
    ...settings,
    tools: typeof tools === "function" ? tools(backend) : tools,
  });
  const bind = (fields) =>
    gateway.call("POST", "/api/v1/numbers", { carrier: "sip", assistant_id: assistant.id, ...fields });
  const { id, answer_url } = await bind({ number: NUMBER, credentials, ...number });
  const shown = () => gateway.call("GET", `/api/v1/numbers/${id}`);
  await expect.poll(async () => (await shown()).fault).toEqual(fault);

  const sessions = () => gateway.call("GET", "/api/v1/sessions");
  const record = async () => gateway.session((await sessions())[0].id).record();
  return {
    ...{ llm, deepgram, backend, gateway, assistant, proxy, options, port, linkPort, bind, shown, sessions, record },
    answerUrl: answer_url,
    check: async () => (await gateway.internals.phones.open()).numbers.get(id).connection.check(),
    async atRest() {
      const { conversation } = await gateway.internals.sessions.get((await sessions())[0].id);
      await expect.poll(() => conversation.isTakingTurn || conversation.isBusy).toBe(false);
    },
    callOut: (to) => gateway.request("POST", "/api/v1/calls", { assistant_id: assistant.id, to }),
    endsAs: (reason) => expect.poll(async () => (await record()).end_reason).toBe(reason),
  };
}
