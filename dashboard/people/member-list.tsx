import { Link, Users } from "lucide-react";
import type { ReactNode } from "react";
import type { Member, Role } from "../../src/store/schema/people.ts";
import { request } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import type { Values } from "../api/types.ts";
import { textIn } from "../api/types.ts";
import { Field } from "../forms/field.tsx";
import { Form } from "../forms/form.tsx";
import type { Editing } from "../forms/inputs.tsx";
import { Badge } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { dateAndTime, inWords } from "../ui/format.ts";
import { DeleteButton, EditButton, NewButton } from "../ui/row-actions.tsx";
import { Select } from "../ui/select.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { SettingsPage } from "../workspace/settings-page.tsx";
import { ROLE_NAMES, ROLES } from "./roles.ts";
import { TextField } from "./text-field.tsx";

type Linked = Member & { link: string; link_expires_at: string };

const showLink = ({ email, link, link_expires_at }: Linked): ReactNode => (
  <>
    <p>
      Send this to {email}, and to nobody else. It works once, until {dateAndTime(link_expires_at)}.
    </p>
    <Code label="Copy it now: it is shown this once" value={link} />
  </>
);

function RoleField({ value, onChange }: Editing<Values>): ReactNode {
  return (
    <Field label="Role" path="role" help={ROLES[value.role as Role]}>
      {(control) => (
        <Select
          {...control}
          options={ROLE_NAMES.map((role) => [role, inWords(role)])}
          value={textIn(value.role)}
          onChange={(role) => onChange({ ...value, role })}
        />
      )}
    </Field>
  );
}

const inviteForm = (close: () => void): ReactNode => (
  <Form<Linked>
    name="invitation"
    initial={{ role: "viewer" }}
    verb="Invite"
    send={(values) => request("POST", "/members", values)}
    outcome={showLink}
    onDone={close}
    onCancel={close}
  >
    {({ value, onChange }) => (
      <>
        <TextField
          label="E-mail"
          name="email"
          type="email"
          autoComplete="off"
          required
          value={textIn(value.email)}
          onChange={({ target }) => onChange({ ...value, email: target.value })}
        />
        <RoleField {...{ value, onChange }} />
      </>
    )}
  </Form>
);

function Actions({ id, email, role, status }: Member): ReactNode {
  const path = `/members/${id}`;
  const hasJoined = status === "active";
  const roleForm = (close: () => void): ReactNode => (
    <Form
      name={path}
      initial={{ role }}
      verb="Save"
      send={(values) => request("PATCH", path, values)}
      onDone={close}
      onCancel={close}
    >
      {(editing) => (
        <>
          <RoleField {...editing} />
          {hasJoined && <p className="faint">A change of role signs them out.</p>}
        </>
      )}
    </Form>
  );
  const linkForm = (close: () => void): ReactNode => (
    <Form<Linked>
      name={`${path}/link`}
      verb="Make link"
      send={() => request("POST", `${path}/link`)}
      outcome={showLink}
      onDone={close}
      onCancel={close}
    >
      {() => <p>{hasJoined ? "With it they can choose a new password." : "It replaces their invitation."}</p>}
    </Form>
  );
  const linkHeading = `New link for ${email}`;
  return (
    <>
      <EditButton heading={`Role of ${email}`} content={roleForm} />
      <DialogButton tone="quiet" icon={Link} label={linkHeading} heading={linkHeading} content={linkForm} />
      <DeleteButton
        path={path}
        verb="Remove"
        subject={email}
        consequence={
          hasJoined
            ? "They are signed out at once. API keys that they made keep working until you revoke them."
            : "Their link stops working."
        }
      />
    </>
  );
}

const PENDING = { invited: "Invited", expired: "The invitation has expired", active: undefined };

const COLUMNS: Column<Member>[] = [
  {
    name: "Member",
    cell: ({ email, status }) => (
      <Subject detail={PENDING[status]}>
        <span className="whole">{email}</span>
      </Subject>
    ),
  },
  { name: "Role", cell: ({ role }) => <Badge>{inWords(role)}</Badge> },
  { name: "Last sign-in", kind: "minor", cell: ({ last_signed_in_at: at }) => at && <Time of={at} /> },
  { name: "Actions", kind: "actions", cell: (member) => <Actions {...member} /> },
];

export function MemberList(): ReactNode {
  return (
    <SettingsPage
      title="Members"
      about="Who can sign in, and what each may do."
      actions={<NewButton heading="Invite someone" content={inviteForm} />}
    >
      <List
        {...usePages<Member>("/members")}
        columns={COLUMNS}
        empty={
          <Empty icon={Users} title="No members yet">
            Invite yourself as an owner, to sign in without a key. Then invite your colleagues.
          </Empty>
        }
      />
    </SettingsPage>
  );
}
