import type { AgentDefinition } from "../definitions/agent.ts";
import type { CampaignSettings } from "../definitions/campaign.ts";
import { publishedVersionId } from "../store/agent-versions.ts";
import { findRow } from "../store/rows.ts";
import type { CampaignServices } from "./dialler.ts";

type CampaignAgent = Partial<Pick<AgentDefinition, "required_variables" | "variables" | "time_zone">> & {
  isPublished: boolean;
};

/** The published agent or, so that a list can be made ready before there is one, its draft. */
export async function agentOf(
  { store, versions }: CampaignServices,
  { assistant_id: id }: CampaignSettings,
): Promise<CampaignAgent> {
  if (await publishedVersionId(store.database, id))
    return { ...(await versions.published(id)).runnable.compiled.agent.definition, isPublished: true };
  return { ...JSON.parse((await findRow(store.database, "assistants", { id }))?.draft ?? "{}"), isPublished: false };
}
