// Replaces tsc's dist/cli/main.js with a bundle: a few files load three times as fast as a thousand, in less memory.
// The rest of tsc's output stays, for the SDKs, their types and the workers.
// Bundled libraries are still declared in `dependencies`, so that users' audits see them.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { relative, sep } from "node:path";
import { build } from "esbuild";
import { writeNotices } from "./notices.mjs";
import { tuned } from "./tune-bundle.mjs";

const OUT = "dist/bundle";
const NOT_BUNDLED = ["better-sqlite3", "node-llama-cpp", "onnxruntime-node", "phonemizer", "tsx"];

// Every bundled file lies one folder below dist/.
const builtFrom = (source) => `../${relative("src", source).replaceAll(sep, "/").replace(/\.ts$/, ".js")}`;

const besideTscOutput = {
  name: "beside-tsc-output",
  setup({ onLoad, onResolve }) {
    // An agent module imports the SDK too, and both must get the same classes.
    onResolve({ filter: /sdk\/server\/index\.ts$/ }, () => ({ path: "../sdk/server/index.js", external: true }));
    // Split off into a chunk, a CommonJS package would lose its named exports.
    onResolve({ filter: /^[^.]/ }, ({ kind, importer }) =>
      kind === "dynamic-import" && importer.endsWith(".ts") ? { external: true } : undefined,
    );
    // A module finds its workers and assets from its own place.
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const ownUrl = `new URL("${builtFrom(path)}", import.meta.url).href`;
      return { loader: "ts", contents: readFileSync(path, "utf8").replaceAll("import.meta.url", ownUrl) };
    });
  },
};

const { metafile } = await build({
  entryPoints: ["src/cli/main.ts"],
  outdir: "dist",
  entryNames: "cli/[name]",
  chunkNames: "bundle/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  external: NOT_BUNDLED,
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  plugins: [besideTscOutput],
});
for (const name of readdirSync(OUT)) if (!metafile.outputs[`${OUT}/${name}`]) rmSync(`${OUT}/${name}`);
for (const file in metafile.outputs) writeFileSync(file, tuned(readFileSync(file, "utf8")));
writeNotices(metafile, OUT);
