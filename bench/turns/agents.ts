const PROMPT = "You take calls for a courier. Keep it short, and look each fact up before you say it. ".repeat(19);
const PARAMETERS = {
  type: "object",
  properties: { reference: { type: "string", description: "Its reference" } },
  required: ["reference"],
};

const toolsOf = <T>(make: (name: string, description: string) => T, length: number = 8): T[] =>
  Array.from({ length }, (_, n) =>
    make(
      `find_${n}`,
      `Finds a record of type ${n} by the reference that the caller reads out. Call it before you describe one.`,
    ),
  );

function swml(fields: (name: string) => object): object {
  const functions = toolsOf((name, description) => ({
    function: name,
    description,
    parameters: PARAMETERS,
    ...fields(name),
  }));
  return {
    sections: { main: [{ ai: { prompt: { text: PROMPT }, global_data: { depot: "north" }, SWAIG: { functions } } }] },
  };
}

/** The same agent in three forms: eight tools and a 1.6 kB prompt. The peers read the first. */
export const agents = {
  plain: (backend: string, toolCount?: number): object => ({
    name: "Courier",
    llmProvider: "openai",
    llmModel: "gpt-4o-mini",
    systemPrompt: PROMPT,
    metadata: {
      tools: toolsOf(
        (name, description) => ({
          name,
          description,
          parameters: PARAMETERS,
          endpoint: `${backend}/tools/${name}`,
        }),
        toolCount,
      ),
    },
  }),
  swaig: (backend: string): object =>
    swml((name) => ({ web_hook_url: `${backend.replace("//", "//bench:a-long-password@")}/swaig/${name}` })),
  dataMap: (backend: string): object =>
    swml((name) => ({
      data_map: {
        webhooks: [
          {
            url: `${backend}/tools/${name}?reference=\${enc:args.reference}`,
            method: "GET",
            error_keys: ["error"],
            output: { response: "Parcel ${input.args.reference} has ${status}, due ${due}." },
          },
        ],
        output: { response: "Not found." },
      },
    })),
};
