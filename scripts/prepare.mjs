// npm runs this before it packs the package or installs it from a git URL, and after an install in a clone.
import { execSync } from "node:child_process";

// `npm ci` is followed by a build of its own, or has left out the tools for one.
if (process.env.npm_command !== "ci") execSync("npm run --silent build", { stdio: ["ignore", 2, 2] });
