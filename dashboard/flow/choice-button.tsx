import { Bot, Layers, ListChecks, type LucideIcon, MessageSquareText, PhoneOff, Split } from "lucide-react";
import type { ReactNode } from "react";
import { textIn } from "../api/types.ts";
import { DialogButton, type DialogButtonProps } from "../ui/dialog.tsx";
import { connect } from "./model/connections.ts";
import type { FlowNode } from "./model/graph.ts";
import { agentsOf, isSameTarget, type Target } from "./model/squad.ts";
import { summaryOf } from "./node-card.tsx";
import type { Addition, Board } from "./use-board.ts";

export interface Choice {
  icon: LucideIcon;
  name: string;
  about?: string;
  pick(): void;
}

const ADDITIONS: [Addition, Omit<Choice, "pick">][] = [
  ["step", { icon: MessageSquareText, name: "Step", about: "Talks, with its own instructions and tools." }],
  ["questions", { icon: ListChecks, name: "Questions", about: "Asks one at a time, and saves the answers." }],
  ["branch", { icon: Split, name: "Branch", about: "Picks the way by rules, with no model." }],
  ["hangUp", { icon: PhoneOff, name: "Hang up", about: "Says goodbye, and ends the conversation." }],
  ["context", { icon: Layers, name: "Context", about: "A separate set of steps, with its own prompt." }],
];

export function additions(board: Board, from: FlowNode | undefined): Choice[] {
  return ADDITIONS.map(([kind, choice]) => ({ ...choice, pick: () => board.add(kind, from) }));
}

const leadsTo = ({ graph }: Board, from: FlowNode): FlowNode[] =>
  graph.nodes.filter(({ id }) => graph.edges.some((edge) => edge.from === from.id && edge.to === id));

/** The steps and contexts that a new line from here can reach. */
export function nodeChoices(board: Board, from: FlowNode): Choice[] {
  const reached = leadsTo(board, from);
  const isOwn = (to: FlowNode): boolean => "context" in to && "context" in from && to.context === from.context;
  return board.graph.nodes
    .filter((to) => (to.kind === "step" ? isOwn(to) || !to.context.path : to.kind === "context" && !isOwn(to)))
    .filter((to) => !reached.includes(to) && connect(board.graph, from, to))
    .map((to) => ({ icon: summaryOf(to, board).icon, name: to.name, pick: () => board.connect(from, to) }));
}

export function handoffChoices(board: Board, from: FlowNode): Record<string, Choice[]> {
  const { leader, seat, stored } = board;
  const reached = leadsTo(board, from);
  const choiceOf = (name: string, target: Target): Choice[] =>
    reached.some((node) => node.kind === "agent" && isSameTarget(node.target, target))
      ? []
      : [{ icon: Bot, name, pick: () => board.handOff(from, target, name) }];
  const members = agentsOf(leader).toSpliced(seat, 1);
  const about = "A specialist that is part of this agent.";
  return {
    "Hand off within the squad": [
      ...members.flatMap(({ name }) => choiceOf(textIn(name), { assistant: textIn(name) })),
      { icon: Bot, name: "New member", about, pick: () => board.add("member", from) },
    ],
    "Hand off to another agent": (stored.agents ?? []).flatMap(({ id, name }) =>
      id === stored.id ? [] : choiceOf(name, { assistant_id: id }),
    ),
  };
}

/** `groups` gives the choices by heading. It is asked only once the dialog is open. */
export function ChoiceButton({
  groups,
  ...button
}: Omit<DialogButtonProps, "content"> & { groups(): Record<string, Choice[]> }): ReactNode {
  const content = (close: () => void): ReactNode =>
    Object.entries(groups()).map(
      ([heading, choices]) =>
        choices.length > 0 && (
          <section key={heading} className="flow-choices" aria-label={heading}>
            <h3>{heading}</h3>
            <div className="tiles small">
              {choices.map(({ icon: Icon, name, about, pick }, index) => (
                <button
                  key={index}
                  type="button"
                  className="tile"
                  aria-label={name}
                  aria-description={about}
                  onClick={() => {
                    close();
                    pick();
                  }}
                >
                  <Icon />
                  <strong>{name}</strong>
                  {about && <span className="faint">{about}</span>}
                </button>
              ))}
            </div>
          </section>
        ),
    );
  return <DialogButton {...button} content={content} />;
}
