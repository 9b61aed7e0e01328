import type { ReactNode } from "react";
import { textIn, type Values, valuesIn } from "../api/types.ts";
import { Properties } from "../forms/controls/properties.tsx";
import { OwnWordings, Remarks, useFindings } from "../forms/field.tsx";
import { Fold } from "../forms/fold.tsx";
import { memberOf } from "../forms/inputs.tsx";
import { childPath, isAmong } from "../forms/schema.ts";
import { Fields, type FieldsProps } from "../forms/schema-field.tsx";
import { Badge } from "../ui/badge.tsx";
import { inWords } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { ConnectorFields } from "./connector-fields.tsx";
import { useToolType, useToolTypes } from "./tool-types.ts";
import { ACCOUNT, guideTo } from "./type-guide.ts";
import { UrlParameters, withUrlParameters } from "./url-parameters.tsx";

const NAMING = ["name", "key", "description"];
const SAFETY = ["risk_level", "timeout_seconds", "requires_confirmation", "read_back"];
const SPEECH = ["reply", "messages"];
const PLACED = [...NAMING, ...SAFETY, ...SPEECH, "type", "config", "parameters_schema"];
const RARELY_SET = [
  "timeout_seconds",
  "follow_redirects",
  "retry",
  "signing_secret",
  "signature",
  "send_unplaced_arguments",
  "send_conversation",
  "parameters",
];

export function ToolTraits({ of: tool }: { of: Values }): ReactNode {
  const type = useToolType(tool.type);
  const risk = textIn(tool.risk_level) || type?.default_risk_level;
  return (
    <>
      {(tool.requires_confirmation === true || risk === "financial") && <Badge tone="warn">Asks first</Badge>}
      {risk && <Badge>{inWords(risk)}</Badge>}
      <Badge>{type?.label ?? textIn(tool.type)}</Badge>
    </>
  );
}

/** Every field of a tool. Those of its `config` come from its type's schema. */
export function ToolForm(fields: FieldsProps): ReactNode {
  const { path, value, onChange } = fields;
  const type = useToolType(value.type);
  const guide = type && guideTo(type.type, type.config_schema);
  const schema = type?.config_schema ?? {};
  const config: FieldsProps = {
    schema,
    path: childPath(path, "config"),
    value: valuesIn(value.config),
    onChange: (next) =>
      onChange({ ...value, config: schema.properties?.path_parameters ? withUrlParameters(next) : next }),
  };
  const findings = useFindings(config.path).filter((finding) => finding.path === config.path);
  const advanced = Object.keys(fields.schema.properties ?? {}).filter((name) => !PLACED.includes(name));
  return (
    <>
      <Card title={type?.label ?? "Tool"} about={guide?.about}>
        <Fields {...fields} only={NAMING} />
        <Remarks findings={findings} />
        {guide?.group === ACCOUNT && (
          <p className="help">An argument that you give a value here is fixed. The model fills in the others.</p>
        )}
        <Loaded query={useToolTypes()}>
          {() =>
            schema.properties?.capability ? (
              <ConnectorFields {...config} />
            ) : (
              <OwnWordings value={guide?.fields}>
                <Fields {...config} except={[...RARELY_SET, "path_parameters"]} leads={guide?.leads} />
              </OwnWordings>
            )
          }
        </Loaded>
      </Card>
      <Card title="Parameters" about="What the model fills in.">
        <UrlParameters {...config} except={Object.keys(valuesIn(valuesIn(value.parameters_schema).properties))} />
        <Properties
          noun="Parameter"
          path={childPath(path, "parameters_schema")}
          {...memberOf(fields, "parameters_schema")}
        />
      </Card>
      <Card title="Risk and confirmation">
        <OwnWordings value={{ risk_level: { default: type?.default_risk_level } }}>
          <Fields {...fields} only={SAFETY} />
        </OwnWordings>
      </Card>
      <Card title="What is said">
        <Fields {...fields} only={SPEECH} />
      </Card>
      <Fold
        title="Advanced"
        about="Bound values, retries, rules and variables"
        hides={(inner) => isAmong(advanced, path)(inner) || isAmong(RARELY_SET, config.path)(inner)}
      >
        <Fields {...config} only={RARELY_SET} />
        <Fields {...fields} only={advanced} />
      </Fold>
    </>
  );
}
