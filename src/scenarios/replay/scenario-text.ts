import { Document } from "yaml";
import type { RecordedMock } from "../rehearsal/mocks.ts";
import { needsDiscovery } from "../rehearsal/stand-ins.ts";
import type { ModelStep, Scenario, ScenarioTurn } from "../scenario.ts";
import { anonymised } from "./anonymise.ts";
import { scenarioOf } from "./recorded-scenario.ts";
import type { Recording } from "./recording.ts";

const HEADING = ` A recorded conversation. The caller's number, identifier, e-mail address and name fields are replaced.
 Read it before you share it: other personal details may remain.`;

/** A file for `callwright test`. */
export function scenarioText(recording: Recording, agent: Pick<Scenario, "agent" | "assistant_id">): string {
  const { channel, caller = {}, now, variables = {}, mocks = {}, opening, turns } = scenarioOf(anonymised(recording));
  const hasOpening =
    opening && (opening.model || opening.hang_up || opening.expect?.calls?.length || turns.length === 0);
  const lists = Object.entries(mocks).map(([name, list]) => [name, list.map(writtenMock)]);
  const document = new Document(
    {
      name: `${recording.version.name}, recorded on ${recording.startedAt.slice(0, 10)}`.slice(-200),
      ...agent,
      discover: needsDiscovery(recording.version) || undefined,
      channel,
      caller: (caller.number ?? caller.identifier) ? caller : undefined,
      now,
      variables: Object.keys(variables).length > 0 ? variables : undefined,
      mocks: lists.length > 0 ? Object.fromEntries(lists) : undefined,
      opening: hasOpening ? writtenTurn(opening) : undefined,
      turns: turns.map(writtenTurn),
    },
    { aliasDuplicateObjects: false },
  );
  document.commentBefore = HEADING;
  return document.toString({ lineWidth: 0 });
}

function writtenMock({ actions, recordedFor, ...mock }: RecordedMock): object {
  return mock;
}

function writtenTurn(turn: ScenarioTurn): object {
  const isOnlySpeech = (step: ModelStep): boolean => step.say !== undefined && !step.call && !step.calls;
  return { ...turn, model: turn.model?.map((step) => (isOnlySpeech(step) ? step.say : step)) };
}
