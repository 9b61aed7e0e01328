// npm run bench [-- NAME…]. Linux only: CPU time and memory are read from /proc.
const benchmarks = {
  turns: () => import("./turns/compare.ts"),
  dialects: () => import("./turns/dialects.ts"),
  search: () => import("./search.ts"),
  code: () => import("./code.ts"),
  retrieval: () => import("./retrieval/run.ts"),
  dashboard: () => import("./dashboard.ts"),
  interfaces: () => import("./interfaces/run.ts"),
  cluster: () => import("./cluster.ts"),
  neighbours: () => import("./neighbours.ts"),
  soak: () => import("./soak/run.ts"),
  "phone-soak": () => import("./soak/phone.ts"),
  stalls: () => import("./stalls/run.ts"),
  voice: () => import("./voice/compare.ts"),
  phone: () => import("./voice/phone.ts"),
  digits: () => import("./digits/run.ts"),
  privacy: () => import("./privacy/run.ts"),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);
const unknown = names.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(benchmarks).join(", ")}.`);
  process.exit(2);
}
for (const name of names) await (await benchmarks[name]()).run();
