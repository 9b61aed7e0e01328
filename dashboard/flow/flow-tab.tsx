import type { ReactNode } from "react";
import { PROMPT } from "../agents/tabs/prompt-tab.tsx";
import type { Agent } from "../api/types.ts";
import type { Opened } from "../drafts/draft-page.tsx";
import type { Schema } from "../forms/schema.ts";
import { Fields } from "../forms/schema-field.tsx";
import { Card } from "../ui/page.tsx";
import { StepGraph } from "./step-graph.tsx";

const STEPS = ["steps", "contexts", "navigation_fillers"];

/** The API takes any object as a member. These are the fields that one usually has. */
function squadSchemaOf({ properties = {} }: Schema): Schema {
  const own = Object.fromEntries(["name", ...PROMPT, "model", "voice"].map((name) => [name, properties[name] ?? {}]));
  return {
    properties: {
      squad: { type: "array", items: { type: "object", properties: { ...own, tools: { type: "array" } } } },
    },
  };
}

export function FlowTab({ editor: { fields } }: Opened<Agent>): ReactNode {
  return (
    <>
      <StepGraph definition={fields.value} />
      <Card title="Definition" about="A tool outside the current step is neither offered nor run.">
        <Fields {...fields} only={STEPS} />
      </Card>
      <Card
        title="Squad"
        about="Other agents that a handoff tool can pass the caller to. Each takes from this one the settings that it leaves out."
      >
        <Fields {...fields} schema={squadSchemaOf(fields.schema)} />
      </Card>
    </>
  );
}
