import { execFile } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { folderWith, runCli, serveCli } from "./support/cli.ts";
import { temporaryDirectory } from "./support/gateway.ts";
import { startScriptedLlm } from "./support/scripted-llm.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const manifestAt = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const { dependencies, peerDependencies } = manifestAt(ROOT);
// Fastify imports it. It is declared to hold it at 6.6, in users' projects too: later versions need Node.js 22.
const HELD_BACK = "light-my-request";
const DECLARED = Object.keys({ ...dependencies, ...peerDependencies })
  .filter((name) => name !== HELD_BACK)
  .sort();
// The first two are not bundled, and a user's agent modules share zod with the Server SDK.
const MAY_BE_NEWER = ["better-sqlite3", "tsx", "zod"];
/** The installed files at which a process or a thread starts. */
const ENTRY_FILE = /\/(?:cli|module-hooks|sdk\/\w+\/index|local\/worker|[\w-]+-process|[\w-]*thread)\.js$/;
const INSTALL_MS = 600_000;

const AGENT = `import { defineAgent } from "callwright/server";
import { z } from "zod";

export default defineAgent({ name: "Library desk", prompt: "You renew books." }).tool({
  name: "renew",
  description: "Renew a borrowed book",
  parameters: z.object({ title: z.string() }),
  handler({ title }) {
    // @ts-expect-error The argument's type comes from its schema.
    title satisfies number;
    return \`\${title} is renewed.\`;
  },
});
`;
const PAGE = `import * as web from "callwright/web";
// @ts-expect-error The module has types.
web.absent;
`;
const COMPILER_OPTIONS = { strict: true, noEmit: true, module: "nodenext", target: "es2022", types: ["node"] };

function run(cwd, [program, ...args], env = {}) {
  const options = { cwd, env: { ...process.env, ONNXRUNTIME_NODE_INSTALL: "skip", ...env }, maxBuffer: 1e8 };
  return promisify(execFile)(program, args, options).then(
    ({ stdout }) => stdout.trim(),
    ({ message, stdout }) => Promise.reject(new Error(`${message}\n${stdout}`)),
  );
}

/** The checkout's files as they stand, with nothing installed or built. */
function copyOfSource() {
  const copy = temporaryDirectory();
  const isSource = (path) => !/^(?:node_modules|dist|test|bench|\.\w+)$/.test(relative(ROOT, path));
  cpSync(ROOT, copy, { recursive: true, filter: isSource });
  return copy;
}

/** Has better-sqlite3's own installer take the checkout's binary, which saves minutes of compiling. */
async function withPrebuiltSqlite() {
  const [prebuilds, library] = [temporaryDirectory(), join(ROOT, "node_modules/better-sqlite3")];
  const { platform, arch, versions } = process;
  const name = `better-sqlite3-v${manifestAt(library).version}-node-v${versions.modules}-${platform}-${arch}.tar.gz`;
  await run(library, ["tar", "-czf", join(prebuilds, name), "build/Release/better_sqlite3.node"]);
  return { npm_config_better_sqlite3_local_prebuilds: prebuilds };
}

const sources = {
  async "the tarball"() {
    const source = copyOfSource();
    symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
    return join(source, await run(source, ["npm", "pack", "--silent"]));
  },
  async "a git URL"() {
    const source = copyOfSource();
    const git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Source"]]) await run(source, [...git, ...args]);
    return `git+file://${source}`;
  },
};

/** The packages that these files import at run time, themselves or through other files of the project. */
async function importedPackages(files) {
  const { metafile } = await build({
    // One entry for all: a bundle for each file would take a minute.
    stdin: { contents: files.map((file) => `import ${JSON.stringify(file)};`).join(""), resolveDir: ROOT },
    ...{ bundle: true, packages: "external", platform: "node", format: "esm", outdir: "unused" },
    ...{ write: false, metafile: true, logLevel: "error" },
  });
  const imports = Object.values(metafile.inputs).flatMap((input) => input.imports.filter(({ external }) => external));
  const names = imports.map(({ path }) => /^(?:@[^/]+\/)?[^/]+/.exec(path)[0]).filter((name) => !isBuiltin(name));
  return [...new Set(names)].sort();
}

const filesIn = (folder, pattern) =>
  readdirSync(folder, { recursive: true })
    .map((file) => join(folder, file))
    .filter((file) => pattern.test(file));

test("the declared libraries are exactly those that the gateway imports, and none that only a browser does", async () => {
  const files = filesIn(join(ROOT, "src"), /(?<!\.d)\.tsx?$/).filter(
    (file) => !file.startsWith(join(ROOT, "src/page/")),
  );
  // esbuild does not follow a `require` that comes from createRequire.
  const required = files.flatMap(
    (file) => readFileSync(file, "utf8").match(/(?<=\brequire\(")(?!\.|node:)[^"]+/g) ?? [],
  );

  expect([...new Set([...(await importedPackages(files)), ...required])].sort()).toEqual(DECLARED);
});

test("a bundled library is declared at the version that is bundled, so that a user's audit checks that one", () => {
  const bundled = Object.keys(dependencies).filter((name) => !MAY_BE_NEWER.includes(name));
  const installed = bundled.map((name) => [name, manifestAt(join(ROOT, "node_modules", name)).version]);

  expect(dependencies).toMatchObject(Object.fromEntries(installed));
});

test.each(Object.keys(sources))(
  "%s installs elsewhere, and holds a conversation",
  { timeout: INSTALL_MS },
  async (kind) => {
    const project = folderWith({
      "package.json": { type: "module", private: true },
      "tsconfig.json": { compilerOptions: { ...COMPILER_OPTIONS, typeRoots: [join(ROOT, "node_modules/@types")] } },
      "desk.ts": AGENT,
      "page.ts": PAGE,
    });
    const install = ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", await sources[kind]()];
    await run(project, install, await withPrebuiltSqlite());

    const installed = join(project, "node_modules/callwright");
    const unwanted = [
      ...Object.keys(peerDependencies),
      "typescript",
      "vitest",
      "react",
      "lucide-react",
      "@xyflow/react",
      "marked",
    ];
    expect(unwanted.filter((name) => existsSync(join(project, "node_modules", name)))).toEqual([]);
    const imported = await importedPackages(filesIn(join(installed, "dist"), ENTRY_FILE));
    expect(imported).toContain("better-sqlite3");
    expect(DECLARED).toEqual(expect.arrayContaining(imported));
    expect(readFileSync(join(installed, "dist/bundle/NOTICES.txt"), "utf8")).toMatch(/^fastify .*\n\nMIT License/m);
    await run(project, [join(ROOT, "node_modules/.bin/tsc")]);
    const importing = 'await import("callwright/server"); await import("callwright/web");';
    await run(project, [process.execPath, "--input-type=module", "--eval", importing]);

    const llm = await startScriptedLlm([
      { toolCall: { name: "renew", arguments: { title: "Emma" } } },
      { text: "Done." },
    ]);
    const cli = join(project, "node_modules/.bin/callwright");
    const gateway = await serveCli(["desk.ts"], { cli, cwd: project, env: llm.env });
    const [{ id }] = await gateway.call("GET", "/api/v1/assistants");
    expect(await (await gateway.startSession(id)).say("Renew Emma.")).toMatchObject({
      text: "Done.",
      tool_calls: [{ status: "succeeded", result: "Emma is renewed." }],
    });
    const page = await (await fetch(gateway.url)).text();
    const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], gateway.url));
    expect([script.status, script.headers.get("content-type")]).toEqual([200, expect.stringContaining("javascript")]);
    // Most pages load on demand, so each file that a served one names must be served too.
    const assets = new Set(
      [...page.matchAll(/(?:src|href)="([^"]+\.(?:js|css))"/g)].map(([, path]) => new URL(path, gateway.url).href),
    );
    for (const url of assets) {
      const response = await fetch(url);
      expect(response.status, url).toBe(200);
      for (const [path] of (await response.text()).matchAll(/(?<=(?:from|import\(?)")\.\/[\w-]+\.js|inter\.woff2/g))
        assets.add(new URL(path, url).href);
    }
    const chunks = readdirSync(join(installed, "dist/web")).filter(
      (name) => name.startsWith("chunk-") && name.endsWith(".js"),
    );
    expect([...assets].map((url) => basename(url))).toEqual(expect.arrayContaining([...chunks, "inter.woff2"]));
    expect(readFileSync(join(installed, "dist/web/NOTICES.txt"), "utf8")).toMatch(/^react .*\n\nMIT License/m);

    const chatLlm = await startScriptedLlm([
      { toolCall: { name: "renew", arguments: { title: "Emma" } } },
      { text: "Done." },
    ]);
    const chat = await runCli(["chat", "desk.ts"], { cli, cwd: project, env: chatLlm.env, input: "Renew Emma.\n" });
    expect(chat).toMatchObject({ code: 0, stdout: expect.stringContaining("Emma is renewed.\nagent> Done.") });
    expect((await gateway.request("GET", "/openapi.json")).body.info.version).toBe(manifestAt(ROOT).version);
  },
);
