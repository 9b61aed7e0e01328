import type { ReactNode } from "react";
import type { Setup } from "../../src/doctor/report.ts";
import { request } from "../api/client.ts";
import { type Named, textIn } from "../api/types.ts";
import { Form } from "../forms/form.tsx";
import { navigate } from "../location.ts";
import { TextField } from "../people/text-field.tsx";

export function CallForm({ setup: { assistant_id, number }, close }: { setup: Setup; close(): void }): ReactNode {
  return (
    <Form<Named>
      name="first phone call"
      verb="Ring me"
      send={({ to }) =>
        request("POST", "/calls", { assistant_id, from: number, to: textIn(to).replace(/[\s().-]/g, "") })
      }
      onDone={({ id }) => navigate(`/calls/${id}`)}
      onCancel={close}
    >
      {({ value, onChange }) => (
        <TextField
          label="Your phone number"
          name="to"
          type="tel"
          help={`With its country code. Your agent rings from ${number}, and your carrier bills the phone call.`}
          required
          value={textIn(value.to)}
          onChange={({ target }) => onChange({ to: target.value })}
        />
      )}
    </Form>
  );
}
