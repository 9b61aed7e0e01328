import { ArrowRight, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Remarks, useFindings } from "../../forms/field.tsx";
import { TextInput } from "../../forms/inputs.tsx";
import { childPath, withValue } from "../../forms/schema.ts";
import { additions, ChoiceButton, handoffChoices, nodeChoices } from "../choice-button.tsx";
import { minus, withoutChoice } from "../model/connections.ts";
import { contextChoices, isSame, stepAt, stepChoices } from "../model/contexts.ts";
import { conditionFor, withCondition, writeCriteria } from "../model/criteria.ts";
import { criteriaOf, type FlowNode, type NodeOf } from "../model/graph.ts";
import { withStep } from "../model/step-edits.ts";
import type { Board } from "../use-board.ts";
import { Item, Section } from "./controls.tsx";

interface RouteProps {
  board: Board;
  name: string;
  /** Absent if there is nothing of that name. */
  to: FlowNode | undefined;
  onRemove(): void;
  children?: ReactNode;
}

function Route({ board, name, to, onRemove, children }: RouteProps): ReactNode {
  const heading = (
    <button type="button" className="flow-link" disabled={!to} onClick={() => board.select(to?.id)}>
      <ArrowRight />
      <strong>{name}</strong>
      {!to && <span className="faint">does not exist</span>}
    </button>
  );
  return (
    <Item name={`To ${name}`} {...{ heading, onRemove }}>
      {children}
    </Item>
  );
}

/** A node's lines of one kind. */
export function Lines({ board, node, kind }: { board: Board; node: FlowNode; kind: "handoff" | "choice" }): ReactNode {
  return board.graph.edges.map((edge) => {
    const to = edge.from === node.id && edge.kind === kind && board.graph.nodes.find(({ id }) => id === edge.to);
    return (
      to && (
        <Route key={edge.id} {...{ board, to }} name={to.name} onRemove={() => board.disconnect(node, to)}>
          {edge.label && <p className="help">{edge.label}</p>}
        </Route>
      )
    );
  });
}

export function ConnectButton({ board, node }: { board: Board; node: FlowNode }): ReactNode {
  const groups = (): ReturnType<typeof handoffChoices> => ({
    "In this flow": nodeChoices(board, node),
    New: additions(board, node),
    ...handoffChoices(board, node),
  });
  return (
    <ChoiceButton className="add" icon={Plus} heading={`From ${node.name}, go on to`} groups={groups}>
      Connect
    </ChoiceButton>
  );
}

/** Where the model may go from a step, and when. */
export function Routes({ board, node, path }: { board: Board; node: NodeOf<"step">; path: string }): ReactNode {
  const { nodes, agent } = board.graph;
  const step = stepAt(node);
  const criteria = criteriaOf(node);
  const change = (next: typeof step): void => board.change(withStep(agent, node, next));
  const stepNamed = (name: string): FlowNode | undefined =>
    nodes.find((other) => other.kind === "step" && other.context === node.context && isSame(other.name, name));
  const contextNamed = (name: string): FlowNode | undefined =>
    nodes.find((other) => "context" in other && isSame(other.context.name, name));
  return (
    <Section title="Goes on to" help="The model chooses, by what you write here." path={childPath(path, "valid_steps")}>
      <Remarks findings={useFindings(childPath(path, "valid_contexts"))} />
      {stepChoices(node).map((name) => (
        <Route key={name} {...{ board, name }} to={stepNamed(name)} onRemove={() => change(withoutChoice(node, name))}>
          <TextInput
            aria-label={`When to go to ${name}`}
            placeholder="When? Such as: the caller agrees"
            rows={1}
            value={conditionFor(criteria, name)}
            onChange={(when) =>
              change(withValue(step, "criteria", writeCriteria(withCondition(criteria, name, String(when ?? "")))))
            }
          />
        </Route>
      ))}
      {contextChoices(node).map((name) => (
        <Route
          key={name}
          {...{ board, name }}
          to={contextNamed(name)}
          onRemove={() => change({ ...step, valid_contexts: minus(contextChoices(node), name) })}
        />
      ))}
      <Lines {...{ board, node }} kind="handoff" />
      <ConnectButton {...{ board, node }} />
    </Section>
  );
}
