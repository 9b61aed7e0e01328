import type { ReactNode } from "react";
import type { Cost, CostLine } from "../../src/definitions/cost/cost.ts";
import { count, inWords, money } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";

function amountOf(amount: number | null, isEstimate?: boolean): string {
  return amount === null ? "Unknown" : `${isEstimate ? "About " : ""}${money(amount)}`;
}

function detailOf({ item, quantities }: CostLine): string {
  const phrases = Object.entries(quantities).map(
    ([unit, used]) => `${count(used)} ${unit.replaceAll("_", " ").slice(0, used === 1 ? -1 : undefined)}`,
  );
  return [item, phrases.join(", ")].filter(Boolean).join(": ");
}

export function totalOf({ total, known, estimated }: Cost): string {
  return total === null && known > 0 ? `At least ${money(known)}` : amountOf(total, estimated);
}

export function CostCard({ cost }: { cost: Cost }): ReactNode {
  const { unknown, lines } = cost;
  return (
    <Card title="Cost">
      <ul className="cost-lines">
        <li>
          <strong>Total</strong>
          <strong>{totalOf(cost)}</strong>
        </li>
        {lines.map((line, index) => (
          <li key={index}>
            <span>{inWords(line.purpose ?? line.kind)}</span>
            <span>{amountOf(line.amount, line.estimated)}</span>
            <small className="faint">{detailOf(line)}</small>
          </li>
        ))}
      </ul>
      {unknown.length > 0 && <Notice level="warning">{unknown.join(" ")}</Notice>}
    </Card>
  );
}
