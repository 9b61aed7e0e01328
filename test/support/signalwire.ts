import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

const PYTHON = fileURLToPath(new URL("../../.venv/bin/python", import.meta.url));

export const AGENT_PASSWORD = "agent-password-0123";

// The socket is bound first, so that the port is known and requests queue until the server takes them.
const LAUNCHER = `
import os, runpy, socket, sys, uvicorn
listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]
os.environ["SWML_PROXY_URL_BASE"] = f"http://127.0.0.1:{port}"
app = runpy.run_path(sys.argv[1])["agent"].get_app()
print(f"port={port}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run(sockets=[listener])
`;

/**
 * Serves the `agent` of a Python file, written on the real signalwire-sdk, on loopback.
 * `url` holds its credentials, and `printed()` is what it has written so far. Call `stop` when done.
 */
export async function launchPythonAgent(file, env = {}) {
  const child = spawn(PYTHON, ["-B", "-u", "-c", LAUNCHER, fileURLToPath(file)], {
    env: {
      PATH: process.env.PATH,
      SWML_BASIC_AUTH_USER: "agent",
      SWML_BASIC_AUTH_PASSWORD: AGENT_PASSWORD,
      SIGNALWIRE_LOG_MODE: "off",
      ...env,
    },
  });
  let printed = "";
  const port = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (chunk) => {
        printed += chunk;
        const found = /^port=(\d+)\n/m.exec(printed);
        if (found) resolve(found[1]);
      });
    }
    child.on("error", reject).on("close", () => reject(new Error(`The Python agent exited: ${printed}`)));
  });
  return {
    origin: `http://127.0.0.1:${port}`,
    url: `http://agent:${AGENT_PASSWORD}@127.0.0.1:${port}/`,
    printed: () => printed,
    stop: () => void child.kill("SIGKILL"),
  };
}

/** The same, until the test ends. `file` is a file URL. */
export async function startPythonAgent(file, env = {}) {
  const agent = await launchPythonAgent(file, env);
  onTestFinished(agent.stop);
  return agent;
}
