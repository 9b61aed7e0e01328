import { UserRound } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import type { ApiKey, Named } from "../api/types.ts";
import { forgetEdits, hasUnsavedEdits } from "../forms/kept.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { inWords } from "../ui/format.ts";
import { Facts } from "../ui/page.tsx";
import { Select } from "../ui/select.tsx";
import { toast } from "../ui/toast.tsx";
import { PlainForm } from "./plain-form.tsx";
import { NewPasswordField, TextField } from "./text-field.tsx";

function reloadAtHome(): void {
  forgetEdits();
  history.replaceState(null, "", "#/");
  location.reload();
}

// Tabs share the cookie, so one that still showed the old workspace would save into the new one.
const tabs = new BroadcastChannel("callwright sign-in");
tabs.onmessage = reloadAtHome;

/** For when the cookie has come to stand for another workspace. */
export function startAfresh(): void {
  tabs.postMessage(null);
  reloadAtHome();
}

async function switchTo(workspace_id: string | undefined): Promise<void> {
  if (hasUnsavedEdits() && !confirm("Switch, and discard your unsaved edits?")) return;
  await request("POST", "/sign-in-workspace", { workspace_id }).then(startAfresh, ({ message }) =>
    toast(message, "bad"),
  );
}

export function WorkspaceSwitcher({ me }: { me: ApiKey }): ReactNode {
  const workspaces = useGet<Named[]>(me.member && "/me/workspaces").data?.data ?? [];
  if (workspaces.length < 2) return null;
  return (
    <Select
      aria-label="Workspace"
      options={workspaces.map(({ id, name }) => [id, name])}
      value={me.workspace_id}
      onChange={switchTo}
    />
  );
}

function Account({ email, role, close }: NonNullable<ApiKey["member"]> & { close(): void }): ReactNode {
  const takesPasswords = useGet<{ password: boolean }>("/sign-in-methods").data?.data.password;
  const onDone = (): void => {
    toast("Your password is changed, and your other sign-ins have ended.");
    close();
  };
  return (
    <>
      <Facts of={{ "E-mail": email, Role: inWords(role) }} />
      {takesPasswords && (
        <PlainForm verb="Change password" send={(values) => request("POST", "/password", values)} onDone={onDone}>
          <TextField
            label="Current password"
            name="current_password"
            type="password"
            autoComplete="current-password"
            help="If you have none, or have forgotten it, ask an owner for a new link."
            required
          />
          <NewPasswordField label="New password" />
        </PlainForm>
      )}
    </>
  );
}

export function AccountButton({ member }: { member: NonNullable<ApiKey["member"]> }): ReactNode {
  return (
    <DialogButton
      needs="analyst"
      tone="quiet"
      className="account"
      icon={UserRound}
      title="Your account"
      heading="Your account"
      content={(close) => <Account {...member} close={close} />}
    >
      <span>{member.email}</span>
    </DialogButton>
  );
}
