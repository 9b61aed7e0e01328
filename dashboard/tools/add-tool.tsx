import { FileJson, Globe, Library, PhoneForwarded, PhoneOff, Plug, Plus, Terminal } from "lucide-react";
import { Fragment, type ReactNode, useRef, useState } from "react";
import { useAll } from "../api/queries.ts";
import { listIn, type Tool, type Values } from "../api/types.ts";
import { Form, ResourceForm } from "../forms/form.tsx";
import { Button, type ButtonProps } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Disclosure } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tile } from "../ui/tile.tsx";
import { ConnectorCards } from "./connector-cards.tsx";
import { FromCurl, FromMcp, FromOpenApi } from "./import-tools.tsx";
import { chosenAmong, type SourceProps, ToolChoice } from "./tool-choice.tsx";
import { ToolForm } from "./tool-form.tsx";
import { useToolTypes } from "./tool-types.ts";
import { guideTo, TYPE_GROUPS } from "./type-guide.ts";
import { unusedName } from "./unused-name.ts";

interface Source {
  title: string;
  content(props: SourceProps): ReactNode;
}

function FromStore({ attached, onAdded, onCancel }: SourceProps & { attached: string[] }): ReactNode {
  return (
    <Loaded query={useAll<Tool>("/tools")}>
      {(tools) => {
        const candidates = tools.flatMap(({ id, key, description }) =>
          attached.includes(id) ? [] : { id, name: key, description },
        );
        return (
          <Form
            name="attach tools"
            verb="Attach"
            send={async ({ ids }) => ({ data: chosenAmong(candidates, ids) })}
            onDone={onAdded}
            onCancel={onCancel}
          >
            {({ value, onChange }) => (
              <ToolChoice candidates={candidates} value={listIn(value.ids)} onChange={(ids) => onChange({ ids })} />
            )}
          </Form>
        );
      }}
    </Loaded>
  );
}

/** The whole form of a new tool. */
function startingFrom(title: string, initial: Values): Source {
  const content = ({ onAdded, onCancel }: SourceProps): ReactNode => (
    <ResourceForm<Tool> collection="/tools" initial={initial} close={onCancel} onDone={({ id }) => onAdded([id])}>
      {(fields) => <ToolForm {...fields} />}
    </ResourceForm>
  );
  return { title: `New tool: ${title}`, content };
}

/** Those that the first screen has. */
const COMMON_TYPES = ["api_request", "transfer_call", "end_call"];

function Sources({ attached, onAdded, onChoose }: AddToolProps & { onChoose(source: Source): void }): ReactNode {
  const stored = useAll<Tool>("/tools").data?.data ?? [];
  const types = useToolTypes();
  const tile = (title: string, content: Source["content"]): { title: string; onClick(): void } => ({
    title,
    onClick: () => onChoose({ title, content }),
  });
  const typeTile = (type: string, title: string): { title: string; about?: string; onClick(): void } => {
    const { about, starter } = guideTo(type, {});
    const names = stored.map(({ name }) => name);
    const initial = { type, ...(starter && { ...starter, name: unusedName(starter.name, names) }) };
    return { title, about, onClick: () => onChoose(startingFrom(title, initial)) };
  };
  const others = (
    <>
      <strong>More ways</strong>
      <span className="faint">OpenAPI, integrations, code, text messages, handoffs</span>
    </>
  );
  return (
    <>
      <div className="tiles">
        <Tile icon={Globe} {...typeTile("api_request", "API request")} />
        <Tile
          icon={Terminal}
          about="Paste a command that works."
          {...tile("Import from curl", (props) => <FromCurl {...props} />)}
        />
        <Tile
          icon={Plug}
          about="Verify it, and pick its tools."
          {...tile("Connect MCP server", (props) => <FromMcp {...props} />)}
        />
        <Tile icon={PhoneForwarded} {...typeTile("transfer_call", "Transfer call")} />
        <Tile icon={PhoneOff} {...typeTile("end_call", "End call")} />
      </div>
      {attached && stored.some(({ id }) => !attached.includes(id)) && (
        <Button
          className="add"
          icon={Library}
          onClick={tile("Attach a stored tool", (props) => <FromStore {...props} attached={attached} />).onClick}
        >
          Attach a stored tool
        </Button>
      )}
      <Disclosure summary={others}>
        <div className="tiles">
          <Tile
            icon={FileJson}
            about="Pick operations from a document."
            {...tile("Import from OpenAPI", (props) => <FromOpenApi {...props} />)}
          />
        </div>
        <ConnectorCards onAdded={onAdded} onNeedsSettings={(title, tool) => onChoose(startingFrom(title, tool))} />
        <Loaded query={types}>
          {(all) =>
            TYPE_GROUPS.map((name) => (
              <Fragment key={name}>
                <h3>{name}</h3>
                <div className="tiles small">
                  {all
                    .filter(
                      ({ type, config_schema }) =>
                        !COMMON_TYPES.includes(type) && guideTo(type, config_schema).group === name,
                    )
                    .map(({ type, label }) => (
                      <Tile key={type} {...typeTile(type, label)} />
                    ))}
                </div>
              </Fragment>
            ))
          }
        </Loaded>
      </Disclosure>
    </>
  );
}

interface AddToolProps extends Pick<ButtonProps, "tone">, Pick<SourceProps, "onAdded"> {
  /** An agent's stored tools. Given, the others are offered too. */
  attached?: string[];
}

/** Every way of adding a tool ends in stored drafts, whose ids it reports. */
export function AddToolButton({ tone, attached, onAdded }: AddToolProps): ReactNode {
  const [open, setOpen] = useState<Source | "sources">();
  const close = (): void => setOpen(undefined);
  // A reply may come after its dialog was closed, and after further edits to the agent.
  const report = useRef(onAdded);
  report.current = onAdded;
  const finish = (ids: string[]): void => {
    close();
    report.current(ids);
  };
  return (
    <>
      <Button needs="editor" tone={tone} icon={Plus} onClick={() => setOpen("sources")}>
        Add tool
      </Button>
      {open === "sources" && (
        <Dialog title="Add a tool" wide onClose={close}>
          <Sources attached={attached} onChoose={setOpen} onAdded={finish} />
        </Dialog>
      )}
      {open && open !== "sources" && (
        <Dialog title={open.title} wide onClose={close}>
          {open.content({ onAdded: finish, onCancel: () => setOpen("sources") })}
        </Dialog>
      )}
    </>
  );
}
