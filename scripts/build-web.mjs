// Bundles what runs in a browser: the Web SDK as a module, and the files that the gateway serves under /web/.
import { execSync } from "node:child_process";
import { copyFileSync, readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { writeNotices } from "./notices.mjs";

const FOR_BROWSERS = { bundle: true, minify: true, target: "es2022", logLevel: "warning" };

/** As a string literal, for another bundle to hold. */
async function inlined(entry) {
  const { outputFiles } = await build({ ...FOR_BROWSERS, entryPoints: [entry], write: false });
  return JSON.stringify(outputFiles[0].text);
}

const define = {
  WORKLET_SOURCE: await inlined("src/sdk/web/worklet.ts"),
  WIDGET_STYLES: await inlined("src/page/widget.css"),
};

await build({
  ...FOR_BROWSERS,
  define,
  entryPoints: ["src/sdk/web/index.ts"],
  format: "esm",
  minify: false,
  outfile: "dist/sdk/web/index.js",
});
await build({
  ...FOR_BROWSERS,
  define,
  entryPoints: [
    { in: "src/sdk/web/script-tag.ts", out: "callwright" },
    "src/sdk/web/worklet.ts",
    "src/page/page.ts",
    "src/page/page.css",
    "src/page/widget.ts",
  ],
  entryNames: "[name]",
  outdir: "dist/web",
});
// Apart, as a site's pages should not pay for it until a visitor opens the widget.
const markdown = await build({
  ...FOR_BROWSERS,
  format: "esm",
  metafile: true,
  entryPoints: ["src/page/markdown.ts"],
  outdir: "dist/web",
});
const { metafile } = await build({
  ...FOR_BROWSERS,
  define,
  format: "esm",
  splitting: true,
  chunkNames: "chunk-[hash]",
  metafile: true,
  entryPoints: [
    { in: "dashboard/main.tsx", out: "dashboard" },
    "dashboard/dashboard.css",
    { in: "dashboard/flow/flow.css", out: "flow" },
  ],
  external: ["inter.woff2"],
  outdir: "dist/web",
});
for (const name of readdirSync("dist/web"))
  if (name.startsWith("chunk-") && !metafile.outputs[`dist/web/${name}`]) rmSync(`dist/web/${name}`);
writeNotices({ inputs: { ...metafile.inputs, ...markdown.metafile.inputs } }, "dist/web");
const INTER = "node_modules/@fontsource-variable/inter";
copyFileSync(`${INTER}/files/inter-latin-wght-normal.woff2`, "dist/web/inter.woff2");
copyFileSync(`${INTER}/LICENSE`, "dist/web/inter.LICENSE.txt");

execSync("tsc -p tsconfig.web.json --noEmit false --declaration --emitDeclarationOnly --rootDir src --outDir dist", {
  stdio: "inherit",
});
