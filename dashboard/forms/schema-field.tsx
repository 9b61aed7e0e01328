import { ArrowUp, Plus, X } from "lucide-react";
import { type ReactNode, use } from "react";
import { listIn, textIn, type Values, valuesIn } from "../api/types.ts";
import { Button } from "../ui/button.tsx";
import { Disclosure } from "../ui/page.tsx";
import { type Option, Picker, Select } from "../ui/select.tsx";
import { Field, FormContext, OwnWordings, Remarks, useFindings, useNeedsAttention } from "./field.tsx";
import {
  Checkboxes,
  type Editing,
  JsonField,
  linesOf,
  memberOf,
  NUMBER,
  Pairs,
  Switch,
  TEXT,
  TEXT_OR_JSON,
  TextInput,
} from "./inputs.tsx";
import {
  branchesOf,
  childPath,
  choicesOf,
  fits,
  isScalar,
  isUnder,
  type Schema,
  tagOf,
  typeOf,
  withValue,
} from "./schema.ts";
import { isUnparsed } from "./unparsed.ts";
import { type Wording, wordingFor } from "./wording.ts";

const MOST_UNFOLDED = 5;

interface Placed {
  schema: Schema;
  /** As findings write it: `tools[0].config.url`. */
  path: string;
}

export interface FieldsProps extends Placed, Editing<Values> {
  /** These, in this order. Otherwise all of them. */
  only?: readonly string[];
  except?: readonly string[];
}

/** A control for each of an object's properties. */
export function Fields({ schema, path, value, onChange, only, except = [] }: FieldsProps): ReactNode {
  const { properties = {}, required = [] } = schema;
  const { subject } = use(FormContext);
  const own = use(OwnWordings);
  return (
    <div className="fields">
      {(only ?? Object.keys(properties)).map((name) => {
        const property = properties[name];
        if (!property || except.includes(name)) return null;
        const wording = wordingFor(subject, childPath(path, name), property, own);
        if (wording.isRare && value[name] == null) return null;
        return (
          <SchemaField
            key={name}
            schema={property}
            path={childPath(path, name)}
            wording={wording}
            isRequired={required.includes(name)}
            {...memberOf({ value, onChange }, name)}
          />
        );
      })}
    </div>
  );
}

/** The fields of one property, with no box around them. Emptied, the property is removed. */
export function FieldsOf({ name, schema, path, value, onChange, ...rest }: FieldsProps & { name: string }): ReactNode {
  return (
    <Fields
      {...rest}
      schema={schema.properties?.[name] ?? {}}
      path={childPath(path, name)}
      value={valuesIn(value[name])}
      onChange={(next) => onChange(withValue(value, name, unlessEmpty(next)))}
    />
  );
}

const unlessEmpty = (value: object): object | undefined => (Object.keys(value).length > 0 ? value : undefined);

const keyOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
const optionsOf = (values: unknown[]): Option[] => values.map((value) => [keyOf(value), keyOf(value)]);

/** A control deals in text. What is stored is the choice itself, which may be a number or a boolean. */
const chosenAmong = (choices: unknown[], key: unknown): unknown => choices.find((each) => keyOf(each) === key) ?? key;

interface SchemaFieldProps extends Placed, Editing {
  wording: Wording;
  isRequired?: boolean;
}

function SchemaField(props: SchemaFieldProps): ReactNode {
  const { path, wording, value, onChange } = props;
  const branches = branchesOf(props.schema);
  const fitting = branches.find((branch) => fits(branch, value));
  const json = (
    <JsonField
      label={wording.label}
      help={wording.help}
      placeholder={wording.placeholder}
      {...{ path, value, onChange }}
    />
  );
  if (!fitting || isUnparsed(value)) return json;

  const schema = { default: props.schema.default, ...fitting, enum: choicesOf(props.schema) ?? fitting.enum };
  const type = typeOf(schema);
  if (schema.properties) return <ObjectField {...props} schema={tagOf(branches) ? props.schema : schema} />;
  if (type === "object" && !isScalar(schema.additionalProperties)) return json;
  if (type === "object")
    return (
      <Group {...props}>
        <Pairs label={wording.label} {...{ value, onChange }} />
      </Group>
    );
  if (type !== "array") return <ScalarField {...props} schema={schema} />;

  const { items = {} } = schema;
  const choices = choicesOf(items);
  if (choices)
    return (
      <Group {...props}>
        <Checkboxes
          options={optionsOf(choices)}
          value={listIn(value ?? schema.default).map(keyOf)}
          onChange={(keys) => onChange(keys.map((key) => chosenAmong(choices, key)))}
        />
      </Group>
    );
  const item = branchesOf(items).find((branch) => listIn(value).every((entry) => fits(branch, entry)));
  if (item?.properties) return <ListField {...props} schema={items} />;
  if (!item || !isScalar(item)) return json;
  return (
    <Field label={wording.label} path={path} help={`${wording.help ?? ""} One on each line.`}>
      {(control) => (
        <TextInput {...control} {...{ value, onChange }} rows={2} notation={linesOf(typeOf(item) !== "string")} />
      )}
    </Field>
  );
}

function ScalarField({ schema, path, wording, isRequired, value, onChange }: SchemaFieldProps): ReactNode {
  const type = typeOf(schema);
  const usual = wording.default ?? schema.default;
  const choices = schema.enum ?? wording.choices;
  const isNumber = type === "number" || type === "integer";
  const rows = wording.rows ?? (type === undefined || textIn(value).includes("\n") ? 1 : undefined);
  const none = isRequired ? undefined : usual === undefined ? (wording.placeholder ?? "Not set") : `Default (${usual})`;
  const chosen = { value: value == null ? undefined : keyOf(value), onChange, none };
  return (
    <Field
      label={wording.label}
      path={path}
      help={wording.help}
      layout={type === "boolean" ? "switch" : wording.rows || wording.isWide ? "wide" : undefined}
    >
      {(control) => {
        if (type === "boolean") return <Switch {...control} value={Boolean(value ?? usual)} onChange={onChange} />;
        if (wording.pickFrom) return <Picker {...control} {...chosen} from={wording.pickFrom} />;
        if (choices)
          return (
            <Select
              {...control}
              {...chosen}
              options={optionsOf(choices)}
              onChange={(key) => onChange(chosenAmong(choices, key))}
            />
          );
        return (
          <TextInput
            {...control}
            {...{ value, onChange, rows }}
            aria-required={isRequired}
            notation={isNumber ? NUMBER : type ? TEXT : TEXT_OR_JSON}
            inputMode={isNumber ? "decimal" : undefined}
            type={wording.isSecret && !rows ? "password" : undefined}
            autoComplete={wording.isSecret ? "new-password" : "off"}
            className={type && !wording.isCode ? undefined : "mono"}
            spellCheck={wording.isCode ? false : undefined}
            placeholder={wording.placeholder ?? (usual === undefined ? undefined : String(usual))}
          />
        );
      }}
    </Field>
  );
}

function Group({
  path,
  wording,
  children,
  holdsFields,
}: SchemaFieldProps & { children: ReactNode; holdsFields?: boolean }): ReactNode {
  const findings = useFindings(path).filter((finding) => !holdsFields || finding.path === path);
  return (
    <fieldset className="field wide" data-path={path}>
      <legend>{wording.label}</legend>
      {wording.help && <p className="help">{wording.help}</p>}
      <Remarks findings={findings} />
      {children}
    </fieldset>
  );
}

/** An object's fields. Of a union, those of the branch that its tag picks. */
function Variant({ schema, path, value, onChange }: Placed & Editing<Values>): ReactNode {
  const branches = branchesOf(schema);
  const tag = tagOf(branches);
  const branchFor = (values: Values): Schema =>
    branches.find(({ properties }) => (tag ? properties?.[tag]?.const === values[tag] : properties)) ??
    branches[0] ??
    {};
  const branch = branchFor(value);
  if (!tag) return <Fields schema={branch} {...{ path, value, onChange }} />;

  const choice = {
    type: "string",
    enum: branches.map(({ properties }) => properties?.[tag]?.const),
    default: branch.properties?.[tag]?.default,
  };
  const change = (next: Values): void => {
    const { properties = {} } = branchFor(next);
    onChange(Object.fromEntries(Object.entries(next).filter(([name]) => name in properties)));
  };
  return (
    <Fields
      schema={{ ...branch, properties: { ...branch.properties, [tag]: choice } }}
      {...{ path, value }}
      onChange={change}
    />
  );
}

function ObjectField({ schema, path, wording, isRequired, value, onChange }: SchemaFieldProps): ReactNode {
  const findings = useFindings(path);
  const needsAttention = useNeedsAttention((inner) => isUnder(inner, path));
  const given = valuesIn(value);
  const isSet = Object.keys(given).length > 0;
  const summary = (
    <>
      <strong>{wording.label}</strong>
      <span className="faint">{wording.help}</span>
      {isSet && <i className="dot" role="img" aria-label="Set" />}
    </>
  );
  return (
    <Disclosure summary={summary} startsOpen={isRequired} needsAttention={needsAttention}>
      <Remarks findings={findings.filter((finding) => finding.path === path)} />
      <Variant
        {...{ schema, path }}
        value={given}
        onChange={(next) => onChange(isRequired ? next : unlessEmpty(next))}
      />
      {isSet && !isRequired && (
        <Button className="add" icon={X} onClick={() => onChange(undefined)}>
          Clear
        </Button>
      )}
    </Disclosure>
  );
}

/** One with many fields is folded under its name. */
function Item(props: Placed & Editing<Values>): ReactNode {
  const findings = useFindings(props.path);
  const needsAttention = useNeedsAttention((inner) => isUnder(inner, props.path));
  const { name, key, label, url } = props.value;
  const title = textIn(name ?? key ?? label ?? url);
  const fields = (
    <>
      <Remarks findings={findings.filter(({ path }) => path === props.path)} />
      <Variant {...props} />
    </>
  );
  if (Object.keys(props.schema.properties ?? {}).length <= MOST_UNFOLDED) return <div className="stack">{fields}</div>;
  return (
    <Disclosure
      className="folded"
      summary={<strong>{title || "Unnamed"}</strong>}
      startsOpen={!title}
      needsAttention={needsAttention}
    >
      {fields}
    </Disclosure>
  );
}

/** `schema` is that of an item. */
function ListField(props: SchemaFieldProps): ReactNode {
  const { schema, path, wording, onChange } = props;
  const items = listIn(props.value);
  const { label } = wording;
  return (
    <Group {...props} holdsFields>
      {items.map((item, index) => (
        <fieldset key={index} className="item" data-path={`${path}[${index}]`} aria-label={`${label} ${index + 1}`}>
          <Item
            schema={schema}
            path={`${path}[${index}]`}
            value={valuesIn(item)}
            onChange={(next) => onChange(items.with(index, next))}
          />
          {index > 0 && (
            <Button
              tone="quiet"
              icon={ArrowUp}
              label="Move up"
              onClick={() => onChange(items.toSpliced(index - 1, 2, item, items[index - 1]))}
            />
          )}
          <Button
            tone="quiet"
            icon={X}
            label="Remove"
            onClick={() => onChange(unlessEmpty(items.toSpliced(index, 1)))}
          />
        </fieldset>
      ))}
      <Button className="add" icon={Plus} label={`Add to ${label}`} onClick={() => onChange([...items, {}])}>
        Add
      </Button>
    </Group>
  );
}
