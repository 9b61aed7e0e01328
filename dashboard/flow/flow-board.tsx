import { ReactFlowProvider } from "@xyflow/react";
import { Plus, Trash2, Undo2, X } from "lucide-react";
import { type ReactNode, use, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Finding } from "../api/types.ts";
import { FormContext, hasError, Remarks } from "../forms/field.tsx";
import { childPath, isUnder } from "../forms/schema.ts";
import { useParameters } from "../location.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { Button } from "../ui/button.tsx";
import { Select } from "../ui/select.tsx";
import { Canvas } from "./canvas.tsx";
import { additions, ChoiceButton, handoffChoices } from "./choice-button.tsx";
import { isSame } from "./model/contexts.ts";
import { type FlowNode, START } from "./model/graph.ts";
import { summaryOf } from "./node-card.tsx";
import { AgentPanel } from "./panels/agent-panel.tsx";
import { ContextPanel } from "./panels/context-panel.tsx";
import { StartPanel } from "./panels/start-panel.tsx";
import { StepPanel } from "./panels/step-panel.tsx";
import { type Position, useTestPosition } from "./test-position.ts";
import { type Board, type BoardProps, useBoard } from "./use-board.ts";

const MANY_NODES = 8;

/** A context's path covers those of its steps, which come after it. */
const nodeAtPath = ({ graph, path }: Board, wanted: string): FlowNode | undefined =>
  graph.nodes.findLast(({ paths }) => paths.some((own) => isUnder(wanted, childPath(path, own))));

function liveNode({ graph: { agent, nodes }, leader }: Board, position: Position): FlowNode | undefined {
  const { agent: name = leader.name, context, step } = position;
  if (position.agent ? !isSame(name, agent.name) : agent !== leader)
    return nodes.find((node) => node.kind === "agent" && isSame(node.name, name));
  const isHere = (node: FlowNode): boolean =>
    "context" in node && node.context.name === context && (step ? node.kind === "step" && node.name === step : true);
  return nodes.find((node) => isHere(node) && (step || node.kind === "context")) ?? nodes[0];
}

function panelOf(board: Board, node: FlowNode): ReactNode {
  if (node.kind === "step") return <StepPanel {...{ board, node }} />;
  if (node.kind === "context") return <ContextPanel {...{ board, node }} />;
  return node.kind === "agent" ? <AgentPanel {...{ board, node }} /> : <StartPanel {...{ board, node }} />;
}

/** The canvas, with the selected node's fields beside it. */
export function FlowBoard(props: BoardProps): ReactNode {
  const mayEdit = useIsAtLeast("editor");
  const [{ at }, setParameters] = useParameters();
  const [selectedId, setSelectedId] = useState<string>();
  const board = useBoard(props, (id) => {
    setSelectedId(id);
    if (at) setParameters({ at: undefined });
  });
  const { nodes, contexts } = board.graph;
  const selected = nodes.find(({ id }) => id === selectedId);
  const position = useTestPosition();
  const { findings } = use(FormContext);
  const findingsOn = (node: FlowNode): Finding[] =>
    findings.filter(({ level, path }) => level !== "info" && nodeAtPath(board, path)?.id === node.id);
  const levelOf = (node: FlowNode): Finding["level"] | undefined =>
    hasError(findingsOn(node)) ? "error" : findingsOn(node)[0]?.level;

  // A link names a node, and so does a refused save.
  const fault = findings.find(({ level, path }) => level === "error" && nodeAtPath(board, path))?.path;
  const selectAt = useEffectEvent((path: string) => setSelectedId((id) => nodeAtPath(board, path)?.id ?? id));
  useEffect(() => void (fault && selectAt(fault)), [fault]);
  useEffect(() => void (at && selectAt(at)), [at]);

  const frame = useRef<HTMLElement>(null);
  const panel = useRef<HTMLElement>(null);
  const undo = useRef<HTMLButtonElement>(null);
  const [presses, setPresses] = useState(0);
  const nodeCount = nodes.length;
  const known = useRef({ presses, nodeCount, selectedId });
  // The focus goes to the fields of a node that was pressed, added or followed to, and to Undo from one that has gone.
  useEffect(() => {
    const before = known.current;
    known.current = { presses, nodeCount, selectedId };
    const isNew =
      selectedId !== before.selectedId && (nodeCount > before.nodeCount || document.activeElement === document.body);
    if (nodeCount < before.nodeCount) undo.current?.focus();
    else if (isNew || presses > before.presses) {
      panel.current?.focus({ preventScroll: true });
      panel.current?.scrollIntoView({ block: "nearest" });
    }
  }, [presses, nodeCount, selectedId]);
  const close = (): void => {
    frame.current?.querySelector<HTMLElement>(".flow-node[aria-pressed=true]")?.focus();
    board.select(undefined);
  };

  const from = selected?.kind === "agent" ? undefined : selected;
  const handsOff = from?.kind === "step" ? from : contexts.length === 0 && nodes[0];
  return (
    <section ref={frame} className="flow card" aria-label="Flow">
      <div className="flow-bar row">
        <ChoiceButton
          tone="primary"
          icon={Plus}
          heading={from && from.id !== START ? `Add after ${from.name}` : "Add to the flow"}
          groups={() => ({ New: additions(board, from), ...(handsOff && handoffChoices(board, handsOff)) })}
        >
          Add
        </ChoiceButton>
        {nodes.length > MANY_NODES && (
          <Select
            aria-label="Go to"
            none="Go to…"
            value={selected?.id}
            onChange={board.select}
            options={nodes.map(({ id, name }) => [id, name])}
          />
        )}
        <p className="faint" role="status">
          {board.undoable
            ? `Removed ${board.undoable.what}.`
            : nodes.length === 1
              ? "This agent follows its prompt alone. Steps give it stages, each with its own instructions and tools."
              : mayEdit && "Drag from a dot to connect steps."}
        </p>
        {board.undoable && (
          <Button ref={undo} icon={Undo2} onClick={board.undoable.undo}>
            Undo
          </Button>
        )}
      </div>
      <ReactFlowProvider>
        <Canvas
          {...{ board, selected, levelOf }}
          live={position && liveNode(board, position)}
          onOpen={(id) => {
            board.select(id);
            setPresses(presses + 1);
          }}
        />
      </ReactFlowProvider>
      {selected && (
        <section
          key={selected.id}
          ref={panel}
          className="flow-panel"
          aria-label="Selected"
          tabIndex={-1}
          onKeyDown={({ key, target, currentTarget }) =>
            key === "Escape" && currentTarget.contains(target as Node) && close()
          }
        >
          <header className="row">
            <h2>{summaryOf(selected, board).kind}</h2>
            {selected.kind !== "start" && (
              <Button
                needs="editor"
                tone="quiet"
                icon={Trash2}
                label={`Remove ${selected.name}`}
                onClick={() => board.remove(selected)}
              />
            )}
            <Button tone="quiet" icon={X} label="Close" onClick={close} />
          </header>
          <fieldset className="stack" disabled={!mayEdit}>
            <Remarks
              findings={findingsOn(selected).filter(
                ({ path }) => selected.kind === "agent" || path === childPath(board.path, selected.paths[0] ?? ""),
              )}
            />
            {panelOf(board, selected)}
          </fieldset>
        </section>
      )}
    </section>
  );
}
