import { use } from "react";
import { listIn, type Values, valuesIn } from "../../api/types.ts";
import { FormContext } from "../field.tsx";
import type { Editing } from "../inputs.tsx";
import type { Schema } from "../schema.ts";
import type { Wording } from "../wording.ts";

/** What the control of one property is given. */
export interface ControlProps extends Editing {
  schema: Schema;
  /** As findings write it: `tools[0].config.url`. */
  path: string;
  wording: Wording;
  isRequired?: boolean;
  /** The object that has the property. */
  owner: Editing<Values>;
}

/** The agent or squad member that a field belongs to. Empty outside an agent's page. */
export function useAgentAt(path: string): Values {
  const { agent = {} } = use(FormContext);
  const [, member] = /^squad\[(\d+)\]/.exec(path) ?? [];
  // A member takes its leader's settings, but not these.
  const { system_prompt, first_message, tools, steps, contexts, ...shared } = agent;
  return member ? { ...shared, ...valuesIn(listIn(agent.squad)[Number(member)]) } : agent;
}
