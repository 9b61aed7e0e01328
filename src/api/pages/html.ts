import type { FastifyReply, FastifyRequest } from "fastify";
import type { PageFacts } from "../../page/facts.ts";

export interface Page {
  title: string;
  language?: string;
  isRightToLeft?: boolean;
  /** Markup. */
  main: string;
  script?: string;
  isModule?: boolean;
  stylesheet?: string;
  /** Origins besides its own that it may open sockets to. */
  connectsTo?: string;
  /** The sites that may frame it, as a Content Security Policy lists them. */
  framedBy?: string;
}

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Ccircle cx='8' cy='8' r='8' fill='%230d6b60'/%3E%3Cpath d='M5 6.5v3M8 4v8m3-5.5v3' stroke='%23fff' stroke-width='1.6' stroke-linecap='round'/%3E%3C/svg%3E";

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Sets the page's headers, and gives its markup. */
export function renderPage(page: Page, request: FastifyRequest, reply: FastifyReply): string {
  const { title, main, script, stylesheet = "page.css", connectsTo = "", framedBy = "'none'" } = page;
  // Relative, so that it works under a proxy's path prefix too.
  const assets = `${"../".repeat((request.url.split("?")[0] ?? "").split("/").length - 2)}web`;
  const policy = `default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; media-src 'self'; img-src data:; base-uri 'none'; form-action 'none'`;
  void reply.headers({
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": `${policy}; connect-src 'self' ${connectsTo}; frame-ancestors ${framedBy}`,
    "cache-control": "no-cache",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
  });
  return `<!doctype html>
<html lang="${escaped(page.language ?? "en")}" dir="${page.isRightToLeft ? "rtl" : "ltr"}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<meta name="robots" content="noindex">
<title>${escaped(title)}</title>
<link rel="icon" href="${ICON}">
<link rel="stylesheet" href="${assets}/${stylesheet}">
${script ? `<script src="${assets}/${script}" ${page.isModule ? 'type="module"' : "defer"}></script>` : ""}
${main}
</html>
`;
}

export function notice(title: string, text: string): Page {
  return { title, main: `<main class="notice"><h1>${escaped(title)}</h1><p>${escaped(text)}</p></main>` };
}

export function conversationPage(facts: PageFacts): Page {
  const fallback = `<div class="notice"><h1>${escaped(facts.title)}</h1><p lang="en" dir="ltr">This page needs JavaScript.</p></div>`;
  const main = `<main data-facts="${escaped(JSON.stringify(facts))}"><noscript>${fallback}</noscript></main>`;
  const { language, isRightToLeft } = facts.labels;
  return { title: facts.title, language, isRightToLeft, main, script: "page.js" };
}

export const DASHBOARD: Page = {
  title: "Callwright",
  main: `<body><noscript>The dashboard needs JavaScript. The API is in the <a href="openapi.json">OpenAPI document</a>.</noscript></body>`,
  script: "dashboard.js",
  isModule: true,
  stylesheet: "dashboard.css",
};

/** Sessions' sockets are at the public address, though the page may have been opened at another. */
export function socketOrigin(publicUrl: string | undefined): string | undefined {
  return publicUrl && new URL(publicUrl).origin.replace(/^http/, "ws");
}
