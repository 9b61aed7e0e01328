import { FileJson, Library, Plug, Plus, Terminal } from "lucide-react";
import { Fragment, type ReactNode, useRef, useState } from "react";
import { useAll } from "../api/queries.ts";
import { listIn, type Tool, type Values } from "../api/types.ts";
import { Form, ResourceForm } from "../forms/form.tsx";
import { Button, type ButtonProps } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tile } from "../ui/tile.tsx";
import { ConnectorCards } from "./connector-cards.tsx";
import { FromCurl, FromMcp, FromOpenApi } from "./import-tools.tsx";
import { chosenAmong, type SourceProps, ToolChoice } from "./tool-choice.tsx";
import { ToolForm } from "./tool-form.tsx";
import { useToolTypes } from "./tool-types.ts";
import { guideTo, TYPE_GROUPS } from "./type-guide.ts";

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

function Sources({ attached, onAdded, onChoose }: AddToolProps & { onChoose(source: Source): void }): ReactNode {
  const tile = (title: string, content: Source["content"]): { title: string; onClick(): void } => ({
    title,
    onClick: () => onChoose({ title, content }),
  });
  return (
    <>
      <div className="tiles">
        <Tile
          icon={Terminal}
          about="Paste a command that works."
          {...tile("Import from curl", (props) => <FromCurl {...props} />)}
        />
        <Tile
          icon={FileJson}
          about="Pick operations from a document."
          {...tile("Import from OpenAPI", (props) => <FromOpenApi {...props} />)}
        />
        <Tile
          icon={Plug}
          about="Verify it, and pick its tools."
          {...tile("Connect MCP server", (props) => <FromMcp {...props} />)}
        />
        {attached && (
          <Tile
            icon={Library}
            about="One that you have already made."
            {...tile("Attach a stored tool", (props) => <FromStore {...props} attached={attached} />)}
          />
        )}
      </div>
      <ConnectorCards onAdded={onAdded} onNeedsSettings={(title, tool) => onChoose(startingFrom(title, tool))} />
      <Loaded query={useToolTypes()}>
        {(all) => {
          const types = all.map((one) => ({ ...one, ...guideTo(one.type, one.config_schema) }));
          return TYPE_GROUPS.map((name) => (
            <Fragment key={name}>
              <h3>{name}</h3>
              <div className="tiles small">
                {types
                  .filter(({ group }) => group === name)
                  .map(({ type, label, about }) => (
                    <Tile
                      key={type}
                      title={label}
                      about={about}
                      onClick={() => onChoose(startingFrom(label, { type }))}
                    />
                  ))}
              </div>
            </Fragment>
          ));
        }}
      </Loaded>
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
      <Button tone={tone} icon={Plus} onClick={() => setOpen("sources")}>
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
