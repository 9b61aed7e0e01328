import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { fullFormats } from "ajv-formats/dist/formats.js";
import { LRUCache } from "lru-cache";
import { MAX_TOOLS } from "../definitions/assistant.ts";
import { type JsonObject, omit } from "../definitions/json.ts";
import { compilePattern } from "../definitions/pattern.ts";

const ERRORS_TOLD = 8;

// Ajv tells patterns apart by their string form.
const regExp = Object.assign((source: string) => ({ ...compilePattern(source), toString: () => source }), {
  code: "compilePattern",
});

const OPTIONS: Options = {
  allErrors: true,
  strict: false,
  logger: false,
  // Compiling reports a malformed keyword well enough, at a fraction of the meta-schema's time and memory.
  meta: false,
  validateSchema: false,
  ownProperties: true,
  code: { regExp },
  formats: {
    date: fullFormats.date,
    // Callers do not say their UTC offset.
    time: /^(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:z|[+-]\d\d(?::?\d\d)?)?$/i,
    "date-time": fullFormats["iso-date-time"],
    email: fullFormats.email,
    uuid: fullFormats.uuid,
    uri: (text: string) => URL.canParse(text),
  },
};

export type ArgumentCheck = (given: JsonObject) => { arguments: JsonObject; problem?: string };

// Most of an assistant's compiling is this, and each read, save and publish of it brings the same schemas.
const checks = new LRUCache<string, ArgumentCheck>({
  max: MAX_TOOLS * 2,
  maxSize: 4_000_000,
  sizeCalculation: (_, text) => text.length,
  memoMethod: (text) => checkOf(text),
});

/** Throws if the schema is malformed. */
export function compileArgumentCheck(schema: JsonObject): ArgumentCheck {
  return checks.memo(JSON.stringify(schema));
}

function checkOf(text: string): ArgumentCheck {
  const schema: JsonObject = JSON.parse(text);
  const isNewerDraft = /20(?:19|20)-/.test(String(schema.$schema)) || text.includes('"prefixItems":');
  // An instance for each schema, since a shared one keeps all that it has ever compiled.
  const ajv = (isNewerDraft ? new Ajv2020(OPTIONS) : new Ajv(OPTIONS)).removeKeyword("id");
  const validate = ajv.compile(omit(schema, ["$schema", "$async"]));

  const check: ArgumentCheck = (given) => {
    if (validate(given)) return { arguments: given };
    const errors = validate.errors ?? [];
    // Models write null for an optional argument that they have no value for.
    const unset = Object.keys(given).filter(
      (name) => given[name] === null && errors.some((error) => error.instancePath === `/${name}`),
    );
    if (unset.length > 0) return check(omit(given, unset));
    const problems = [...new Set(errors.map(explain))].slice(0, ERRORS_TOLD).join("; ");
    return {
      arguments: given,
      problem: `${problems}. Correct the arguments, asking the caller for what is missing, and call it again.`,
    };
  };
  return check;
}

function explain({ instancePath, keyword, params, message }: ErrorObject): string {
  const place = instancePath.slice(1).replaceAll("/", ".");
  const child = (name: unknown): string => (place === "" ? String(name) : `${place}.${name}`);
  if (keyword === "required") return `${child(params.missingProperty)} is required`;
  if (keyword === "additionalProperties") return `${child(params.additionalProperty)} is not an argument`;
  if (keyword === "enum") return `${place} must be one of ${JSON.stringify(params.allowedValues)}`;
  if (keyword === "const") return `${place} must be ${JSON.stringify(params.allowedValue)}`;
  return `${place || "the arguments"} ${message}`;
}
