import { UserX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request, withQuery } from "../api/client.ts";
import { useAction, useGet } from "../api/queries.ts";
import type { ListedSession } from "../api/types.ts";
import { Field } from "../forms/field.tsx";
import { Button } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";
import { Failure, Notice } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";

type Caller = ListedSession["caller"];

const MOST_COUNTED = 200;

interface ErasureProps {
  /** Without it, the dialog asks who. */
  caller?: Caller;
  suggested?: string;
  onErased?(): void;
}

/** A search takes a number without its + as an ending, and an erasure never does. This form means the same to both. */
function wholeCaller({ number, identifier }: Caller): Caller {
  return { number: number && /^\d+$/.test(number) ? `+${number}` : number, identifier };
}

const callerTyped = (text: string): Caller => ({
  number: /^\+[\d\s().-]+$/.test(text) ? text : undefined,
  identifier: text || undefined,
});

function Extent({ who, found, hasMore }: { who: string; found: ListedSession[]; hasMore: boolean }): ReactNode {
  const live = found.filter(({ status }) => status === "active").length;
  if (found.length === 0)
    return <Notice>No conversation is of {who}. They would only be taken out of campaigns.</Notice>;
  return (
    <Notice level="warning">
      <strong>
        {hasMore && "Over "}
        {counted(found.length, "conversation")}
      </strong>{" "}
      of {who} will be erased for good, whichever agent had them.
      {live > 0 && ` ${live} ${live === 1 ? "is" : "are"} live, and will be cut off.`}
    </Notice>
  );
}

function Erasure({ caller: given, suggested = "", onErased, close }: ErasureProps & { close(): void }): ReactNode {
  const [typed, setTyped] = useState(suggested);
  const sought = typed.trim();
  const caller = given ? wholeCaller(given) : callerTyped(sought);
  const who = given ? Object.values(given).join(" or ") : sought;
  const found = useGet<ListedSession[]>(who ? withQuery("/sessions", { ...caller, limit: MOST_COUNTED }) : undefined);
  const preview = found.data;
  const erase = useAction(
    () => request<{ count: number }>("POST", "/erasures", caller),
    ({ data }) => {
      toast(`Erased ${counted(data.count, "conversation")}`);
      close();
      onErased?.();
    },
  );
  return (
    <>
      {!given && (
        <Field
          label="Phone number or identifier"
          path="caller"
          help="A number begins with + and its country code. It also finds a caller whom privacy settings hide."
        >
          {(control) => (
            <input
              {...control}
              autoComplete="off"
              maxLength={200}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
          )}
        </Field>
      )}
      <div role="status">
        {preview && <Extent who={who} found={preview.data} hasMore={Boolean(preview.next_cursor)} />}
      </div>
      <p>
        Their transcripts, tool calls, recordings, analyses and webhook deliveries go, and so do their places in
        campaigns.
      </p>
      <p className="faint">
        The do-not-call list and the overview's totals stay. Backups, and what has already been sent to your own
        systems, are out of reach.
      </p>
      <Failure error={erase.error ?? found.error} />
      <div className="dialog-foot">
        <Button onClick={close}>Cancel</Button>
        <Button tone="danger" disabled={!preview} busy={erase.isPending} onClick={() => erase.mutate()}>
          Erase
        </Button>
      </div>
    </>
  );
}

/** Says what will go before it erases all that is kept of one caller. */
export function EraseCallerButton({ children, ...erasure }: ErasureProps & { children: string }): ReactNode {
  return (
    <DialogButton
      icon={UserX}
      heading={erasure.caller ? "Erase this caller?" : "Erase a caller"}
      content={(close) => <Erasure {...erasure} close={close} />}
    >
      {children}
    </DialogButton>
  );
}
