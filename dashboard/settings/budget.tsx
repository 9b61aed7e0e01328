import type { ReactNode } from "react";
import type { Budgets, Standing } from "../../src/definitions/cost/budget.ts";
import { request } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { OwnWordings } from "../forms/field.tsx";
import { Form } from "../forms/form.tsx";
import { memberOf } from "../forms/inputs.tsx";
import { useBodySchema } from "../forms/schema.ts";
import { Fields } from "../forms/schema-field.tsx";
import type { Wordings } from "../forms/wording.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { counted, dateAndTime, money } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { DeleteButton } from "../ui/row-actions.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { PercentField } from "./percent-field.tsx";

const PATH = "/budget";
const REFRESH_MS = 15_000;

const WORDINGS: Wordings = { amount: { help: "US dollars a month. Once it is spent, new conversations are refused." } };

interface BudgetProps {
  path: string;
  own: Standing | null | undefined;
}

function BudgetForm({ path, own, close }: BudgetProps & { close(): void }): ReactNode {
  const { amount, warn_at, time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone } = own ?? {};
  return (
    <Loaded query={useBodySchema(PATH, "put")}>
      {(schema) => (
        <Form
          name={`form ${path}`}
          initial={{ amount, warn_at, time_zone }}
          verb="Save"
          send={(values) => request("PUT", path, values)}
          onDone={close}
          onCancel={close}
        >
          {(editing) => (
            <OwnWordings value={WORDINGS}>
              <Fields {...editing} schema={schema} path="" only={["amount", "time_zone"]} />
              <PercentField label="Warn at (%)" path="warn_at" usual={0.8} {...memberOf(editing, "warn_at")} />
            </OwnWordings>
          )}
        </Form>
      )}
    </Loaded>
  );
}

function BudgetActions({ path, own }: BudgetProps): ReactNode {
  if (!useIsAtLeast("owner")) return null;
  return (
    <>
      <DialogButton heading="Monthly budget" content={(close) => <BudgetForm {...{ path, own, close }} />}>
        {own ? "Change" : "Set a budget"}
      </DialogButton>
      {own && (
        <DeleteButton path={path} verb="Remove" subject="the budget" consequence="It will refuse no conversations." />
      )}
    </>
  );
}

function Spent({ label, standing }: { label: string; standing: Standing }): ReactNode {
  const { status, spent, amount, to, unknown_calls } = standing;
  return (
    <>
      <div className={`spent ${status}`}>
        <p>
          <strong>
            {money(spent)} of {money(amount)}
          </strong>{" "}
          <span className="faint">
            {label}, until {dateAndTime(to)}
          </span>
        </p>
        <progress aria-label={label} max={amount || 1} value={amount ? spent : 1} />
      </div>
      {status === "warning" && <Notice level="warning">New conversations will be refused once it is spent.</Notice>}
      {status === "exhausted" && <Notice level="error">It is spent, and new conversations are refused.</Notice>}
      {unknown_calls > 0 && (
        <p className="faint">
          The cost of {counted(unknown_calls, "conversation")} is partly unknown. That part is not counted.
        </p>
      )}
    </>
  );
}

export function BudgetCard(): ReactNode {
  const query = useGet<Budgets>(PATH, { refetchInterval: REFRESH_MS });
  const spent = useGet<{ known: number; total: number | null }>("/costs").data?.data;
  const actions = query.data && <BudgetActions path={PATH} own={query.data.data.workspace} />;
  return (
    <Card
      title="Monthly budget"
      about="It warns, and then refuses new conversations. Live ones go on."
      actions={actions}
    >
      <Loaded query={query}>
        {({ workspace, operator }) => (
          <>
            {workspace && <Spent label="This workspace's budget" standing={workspace} />}
            {operator && <Spent label="Allowed by the operator" standing={operator} />}
            {!workspace && !operator && spent && (
              <p>
                There is none. This month's conversations have cost {spent.total === null && "at least "}
                {money(spent.known)}.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** The budget that the operator allows another workspace. */
export function AllowanceCard({ path }: { path: string }): ReactNode {
  return (
    <Loaded query={useGet<Budgets>(path)}>
      {({ operator }) => (
        <Card
          title="What you allow it"
          about="Its own people cannot raise this."
          actions={<BudgetActions path={path} own={operator} />}
        >
          {operator ? <Spent label="Allowed" standing={operator} /> : <p>There is no limit.</p>}
        </Card>
      )}
    </Loaded>
  );
}
