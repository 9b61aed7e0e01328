import { ArrowUp, Plus, X } from "lucide-react";
import { type ReactNode, use } from "react";
import { isValues, listIn, textIn, type Values, valuesIn } from "../api/types.ts";
import { Button } from "../ui/button.tsx";
import type { ControlProps } from "./controls/control.ts";
import { CONTROLS } from "./controls/index.ts";
import { OneOffered, SomeOffered } from "./controls/offered.tsx";
import { Pairs } from "./controls/pairs.tsx";
import { Field, FormContext, Group, OwnWordings, Remarks, useFindings } from "./field.tsx";
import { Fold } from "./fold.tsx";
import { type Editing, JsonField, linesOf, memberOf, TextInput } from "./inputs.tsx";
import { ChoicesField, ScalarField } from "./scalar-field.tsx";
import {
  branchesOf,
  childPath,
  choicesOf,
  fits,
  isAmong,
  isScalar,
  isUnder,
  type Schema,
  tagOf,
  typeOf,
  unlessEmpty,
  withValue,
} from "./schema.ts";
import { isUnparsed } from "./unparsed.ts";
import { wordingFor } from "./wording.ts";

const MOST_UNFOLDED = 5;

type Placed = Pick<ControlProps, "schema" | "path">;

export interface FieldsProps extends Placed, Editing<Values> {
  /** These, in this order. Otherwise all of them. */
  only?: readonly string[];
  except?: readonly string[];
  /** These come first, and the others are folded under `more`. */
  leads?: readonly string[];
  more?: string;
}

/** A control for each of an object's properties. */
export function Fields({ leads, more = "More options", ...props }: FieldsProps): ReactNode {
  const { schema, path, value, onChange, only, except = [] } = props;
  const { properties = {}, required = [] } = schema;
  const { subject, findings } = use(FormContext);
  const own = use(OwnWordings);
  const shown = (only ?? Object.keys(properties)).flatMap((name) => {
    const property = properties[name];
    if (!property || except.includes(name)) return [];
    const field = { schema: property, path: childPath(path, name), isRequired: required.includes(name) };
    const wording = wordingFor(subject, field.path, property, own);
    const isWanted = value[name] != null || findings.some((finding) => isUnder(finding.path, field.path));
    return isWanted || !(wording.isRare || wording.applies?.(value) === false) ? { name, ...field, wording } : [];
  });
  if (leads) {
    const others = shown.map(({ name }) => name).filter((name) => !leads.includes(name));
    return (
      <>
        <Fields {...props} only={leads} />
        {others.length > 0 && (
          <Fold
            title={more}
            hides={isAmong(others, path)}
            isSet={leads.length > 0 && others.some((name) => value[name])}
          >
            <Fields {...props} only={others} />
          </Fold>
        )}
      </>
    );
  }
  const owner = { value, onChange };
  return (
    <div className="fields">
      {shown.map(({ name, ...field }) => (
        <SchemaField key={name} {...field} {...memberOf(owner, name)} owner={owner} />
      ))}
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

function SchemaField(props: ControlProps): ReactNode {
  const { path, wording, value, onChange } = props;
  const { label, help, placeholder } = wording;
  const branches = branchesOf(props.schema);
  const fitting = branches.find((branch) => fits(branch, value));
  const json = <JsonField {...{ label, help, placeholder, path, value, onChange }} />;
  if (!fitting || (isUnparsed(value) && wording.control !== "properties")) return json;

  const schema = { default: props.schema.default, ...fitting, enum: choicesOf(props.schema) ?? fitting.enum };
  const type = typeOf(schema);
  const Own = wording.control && CONTROLS[wording.control];
  if (Own) return <Own {...props} />;
  if (wording.offers || wording.pickFrom)
    return type === "array" ? <SomeOffered {...props} /> : <OneOffered {...props} />;
  if (schema.properties) return <ObjectField {...props} schema={tagOf(branches) ? props.schema : schema} />;
  if (type === "object")
    return wording.holds || isScalar(schema.additionalProperties) ? (
      <Pairs {...{ path, wording, value, onChange }} />
    ) : (
      json
    );
  if (type !== "array") return <ScalarField {...props} schema={schema} />;

  const { items = {} } = schema;
  const choices = choicesOf(items);
  if (choices) return <ChoicesField {...props} {...{ schema, choices }} />;
  if (wording.shorthand) return <ListField {...props} schema={items} />;
  const item = branchesOf(items).find((branch) => listIn(value).every((entry) => fits(branch, entry)));
  if (item?.properties) return <ListField {...props} schema={items} />;
  if (!item || !isScalar(item)) return json;
  return (
    <Field label={label} path={path} help={`${help ?? ""} One on each line.`}>
      {(control) => (
        <TextInput {...control} {...{ value, onChange }} rows={2} notation={linesOf(typeOf(item) !== "string")} />
      )}
    </Field>
  );
}

type ObjectProps = Pick<FieldsProps, "schema" | "path" | "value" | "onChange" | "leads">;

/** An object's fields. Of a union, those of the branch that its tag picks. */
function Variant({ schema, onChange, ...rest }: ObjectProps): ReactNode {
  const findings = useFindings(rest.path).filter(({ path }) => path === rest.path);
  const branches = branchesOf(schema);
  const tag = tagOf(branches);
  const branchFor = (values: Values): Schema =>
    branches.find(({ properties }) => (tag ? properties?.[tag]?.const === values[tag] : properties)) ??
    branches[0] ??
    {};
  const branch = branchFor(rest.value);
  const choice = tag && {
    [tag]: {
      type: "string",
      enum: branches.map(({ properties }) => properties?.[tag]?.const),
      default: branch.properties?.[tag]?.default,
    },
  };
  const change = (next: Values): void => {
    const { properties = {} } = branchFor(next);
    onChange(tag ? Object.fromEntries(Object.entries(next).filter(([name]) => name in properties)) : next);
  };
  return (
    <>
      <Remarks findings={findings} />
      <Fields {...rest} schema={{ ...branch, properties: { ...branch.properties, ...choice } }} onChange={change} />
    </>
  );
}

function ObjectField({ schema, path, wording, isRequired, value, onChange }: ControlProps): ReactNode {
  const given = valuesIn(value);
  const isSet = Object.keys(given).length > 0;
  return (
    <div className="nested" data-path={path}>
      <Fold
        title={wording.label}
        about={wording.help}
        hides={(inner) => isUnder(inner, path)}
        isSet={isSet}
        startsOpen={isRequired}
      >
        <Variant
          {...{ schema, path }}
          leads={wording.leads}
          value={given}
          onChange={(next) => onChange(isRequired ? next : unlessEmpty(next))}
        />
        {isSet && !isRequired && (
          <Button className="add" icon={X} onClick={() => onChange(undefined)}>
            Clear
          </Button>
        )}
      </Fold>
    </div>
  );
}

/** One with many fields, of which none lead, is folded under its name. */
function Item(props: ObjectProps): ReactNode {
  const { name, key, label, url } = props.value;
  const title = textIn(name ?? key ?? label ?? url);
  if (props.leads || Object.keys(props.schema.properties ?? {}).length <= MOST_UNFOLDED)
    return (
      <div className="stack">
        <Variant {...props} />
      </div>
    );
  return (
    <Fold
      className="folded"
      title={title || "Unnamed"}
      startsOpen={!title}
      hides={(inner) => isUnder(inner, props.path)}
    >
      <Variant {...props} />
    </Fold>
  );
}

/** `schema` is that of an item. */
function ListField({ schema, path, wording, value, onChange }: ControlProps): ReactNode {
  const items = listIn(value);
  const { label, help, shorthand, leads } = wording;
  const spelledOut = (item: unknown): Values => (shorthand && !isValues(item) ? { [shorthand]: item } : valuesIn(item));
  const shortened = (item: Values): unknown =>
    shorthand && Object.keys(item).join() === shorthand ? item[shorthand] : item;
  return (
    <Group {...{ label, help, path }} holdsFields>
      {items.map((item, index) => (
        <fieldset key={index} className="item" data-path={`${path}[${index}]`} aria-label={`${label} ${index + 1}`}>
          <Item
            {...{ schema, leads }}
            path={`${path}[${index}]`}
            value={spelledOut(item)}
            onChange={(next) => onChange(items.with(index, shortened(next)))}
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
      <Button
        className="add"
        icon={Plus}
        label={wording.item ? undefined : `Add to ${label}`}
        onClick={() => onChange([...items, {}])}
      >
        Add {wording.item}
      </Button>
    </Group>
  );
}
