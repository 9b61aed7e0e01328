import type { ReactNode } from "react";
import { gatewayUrl } from "../api/client.ts";
import { textIn } from "../api/types.ts";
import { Field, hasError, OwnWordings, useFindings } from "../forms/field.tsx";
import { memberOf, TextInput } from "../forms/inputs.tsx";
import { Fields, type FieldsProps } from "../forms/schema-field.tsx";
import { Button } from "../ui/button.tsx";
import { Disclosure, Segments } from "../ui/page.tsx";

/** That of the page in a light theme, when none is chosen. */
const USUAL_COLOUR = "#0d6b60";
const LIMITS = ["origins", "max_sessions", "max_turns_per_day", "max_message_characters"];
const LIMIT_WORDINGS = {
  origins: {
    label: "Allowed sites",
    help: "Such as https://shop.example. Any site may show the widget if this is empty.",
  },
  max_sessions: { label: "Conversations at once", placeholder: "50" },
  max_turns_per_day: { label: "Turns a day", help: "Of all visitors together.", placeholder: "20000" },
  max_message_characters: { label: "Longest message", help: "In characters.", placeholder: "4000" },
};

/** Its address and its looks. */
export function PageFields({ agentName, ...fields }: FieldsProps & { agentName: string }): ReactNode {
  const { path, value } = fields;
  const [slug, colour, position] = [memberOf(fields, "slug"), memberOf(fields, "color"), memberOf(fields, "position")];
  const typeSlug = (typed: unknown): void =>
    slug.onChange(
      textIn(typed)
        .toLowerCase()
        .replace(/[\s_]+/g, "-"),
    );
  return (
    <>
      <Field label="Address" path={`${path}.slug`} help={gatewayUrl(`/p/${textIn(value.slug)}`)}>
        {(control) => (
          <TextInput {...control} value={slug.value} onChange={typeSlug} spellCheck={false} aria-required />
        )}
      </Field>
      <Field label="Title" path={`${path}.title`}>
        {(control) => <TextInput {...control} {...memberOf(fields, "title")} placeholder={agentName} />}
      </Field>
      <Field label="Welcome text" path={`${path}.description`} help="Shown before the conversation starts.">
        {(control) => <TextInput {...control} {...memberOf(fields, "description")} rows={2} />}
      </Field>
      <Field label="Colour" path={`${path}.color`} help="Text on it turns black or white, to stay readable.">
        {(control) => (
          <div className="row">
            <input
              {...control}
              type="color"
              value={textIn(colour.value) || USUAL_COLOUR}
              onChange={({ target }) => colour.onChange(target.value)}
            />
            <TextInput
              {...colour}
              className="mono hex"
              aria-label="Hex code"
              placeholder={USUAL_COLOUR}
              spellCheck={false}
            />
            {colour.value !== undefined && (
              <Button needs="editor" tone="quiet" onClick={() => colour.onChange(undefined)}>
                Reset
              </Button>
            )}
          </div>
        )}
      </Field>
      <div className="field">
        <span aria-hidden="true">Position</span>
        <Segments
          label="Position"
          names={["Left", "Right"]}
          value={position.value === "left" ? "Left" : "Right"}
          onChange={(side) => position.onChange(side === "Left" ? "left" : undefined)}
        />
      </div>
    </>
  );
}

export function PageLimits({ canEdit, ...fields }: FieldsProps & { canEdit: boolean }): ReactNode {
  const findings = useFindings(fields.path).filter(({ path }) => LIMITS.some((name) => path.includes(name)));
  return (
    <Disclosure summary={<strong>Allowed sites and limits</strong>} needsAttention={hasError(findings)}>
      <fieldset disabled={!canEdit}>
        <OwnWordings value={LIMIT_WORDINGS}>
          <Fields {...fields} only={LIMITS} />
        </OwnWordings>
      </fieldset>
    </Disclosure>
  );
}
