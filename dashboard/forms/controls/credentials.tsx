import { KeyRound, Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAll } from "../../api/queries.ts";
import { type Named, textIn, valuesIn } from "../../api/types.ts";
import { CredentialForm } from "../../settings/credential-form.tsx";
import { Button } from "../../ui/button.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { type Option, Select } from "../../ui/select.tsx";
import { type Control, Field } from "../field.tsx";
import { type Editing, TextInput } from "../inputs.tsx";
import type { ControlProps } from "./control.ts";

const ENDS_IN_REFERENCE = /^([^{]*)\{\{secret\.([\w-]+)\}\}$/;

type Credential = Named & { inline: boolean; kind: string };

function useCredentials(): Credential[] | undefined {
  return useAll<Credential>("/credentials").data?.data;
}

function NewCredential({ onMade, children }: { onMade(made: Named): void; children?: ReactNode }): ReactNode {
  return (
    <DialogButton
      icon={Plus}
      className="add"
      label={children ? undefined : "New credential"}
      heading="New credential"
      content={(close) => (
        <CredentialForm
          close={close}
          onDone={(made) => {
            close();
            onMade(made);
          }}
        />
      )}
    >
      {children}
    </DialogButton>
  );
}

/** For a field that takes a credential's id or name. */
export function CredentialControl({ path, wording, isRequired, value, onChange, owner }: ControlProps): ReactNode {
  const credentials = useCredentials();
  const lacksKind = path.endsWith("auth.credential_id") && !owner.value.type;
  /** Most services take a token as a bearer's, so that is filled in for the user to see and change. */
  const pick = (id: string | undefined, kind = credentials?.find((each) => each.id === id)?.kind): void =>
    id && lacksKind
      ? owner.onChange({ type: kind === "oauth2" ? kind : "bearer", ...owner.value, credential_id: id })
      : onChange(id);
  const options = (credentials ?? []).map(({ id, name }): Option => [name === value ? name : id, name]);
  return (
    <Field label={wording.label} path={path} help={wording.help}>
      {(control) => (
        <div className="with-button">
          <Select
            {...control}
            options={options}
            onChange={(id) => pick(id)}
            value={textIn(value)}
            none={isRequired ? undefined : "None"}
            unlisted={credentials ? "A credential that is missing" : "…"}
          />
          <NewCredential onMade={(made) => pick(made.id, textIn(valuesIn(made).kind))} />
        </div>
      )}
    </Field>
  );
}

function CredentialChoice({ onChoose }: { onChoose(credential: Named): void }): ReactNode {
  const stored = useCredentials()?.filter(({ inline }) => !inline) ?? [];
  return (
    <>
      <p className="faint">Its value is filled in as each request is sent, and is never shown.</p>
      {stored.length > 0 && (
        <div className="row">
          {stored.map((credential) => (
            <Button key={credential.id} icon={KeyRound} onClick={() => onChoose(credential)}>
              {credential.name}
            </Button>
          ))}
        </div>
      )}
      <NewCredential onMade={onChoose}>New credential</NewCredential>
    </>
  );
}

interface SecretInputProps extends Editing, Partial<Control> {
  label: string;
  /** The whole value is a secret, where otherwise one may follow text such as "Bearer". */
  isSecret?: boolean;
  placeholder?: string;
}

/** Text, or a stored credential, which is shown by its name. */
export function SecretInput({ label, isSecret, value, onChange, ...rest }: SecretInputProps): ReactNode {
  const credentials = useCredentials();
  const [isTyping, setTyping] = useState(false);
  const text = String(value ?? "");
  const [, before = "", reference] = (!isTyping && ENDS_IN_REFERENCE.exec(text)) || [];
  const named = rest.id ? {} : { "aria-label": label };
  if (reference) {
    const stored = credentials?.find(({ id, name }) => [id, name].includes(reference));
    const name = stored?.name ?? (credentials ? `${reference} (missing)` : "…");
    return (
      <div className="with-button">
        <input {...rest} {...named} className="credential" readOnly value={`${before}‹${name}›`} />
        <Button icon={X} label={`${label}: remove the credential`} onClick={() => onChange(before || undefined)} />
      </div>
    );
  }
  const use = ({ id, name }: Named): void => {
    const lead = isSecret ? "" : text.replace(/^(bearer|basic|token)$/i, "$1 ");
    setTyping(false);
    onChange(`${lead}{{secret.${/^[\w-]+$/.test(name) ? name : id}}}`);
  };
  return (
    <div className="with-button">
      <TextInput
        {...rest}
        {...named}
        {...{ value, onChange }}
        type={isSecret ? "password" : undefined}
        autoComplete={isSecret ? "new-password" : "off"}
        onFocus={() => setTyping(true)}
        onBlur={() => setTyping(false)}
      />
      <DialogButton
        icon={KeyRound}
        label={`${label}: use a credential`}
        heading="Use a credential"
        content={(close) => (
          <CredentialChoice
            onChoose={(credential) => {
              close();
              use(credential);
            }}
          />
        )}
      />
    </div>
  );
}

export function SecretControl({ path, wording, value, onChange }: ControlProps): ReactNode {
  const { label, help, isSecret } = wording;
  return (
    <Field {...{ label, path, help }}>
      {(control) => <SecretInput {...control} {...{ label, isSecret, value, onChange }} />}
    </Field>
  );
}
