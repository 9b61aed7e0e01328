import { ExternalLink } from "lucide-react";
import { lazy, type ReactNode, Suspense, useRef } from "react";
import type { PublicPage } from "../../src/definitions/public-page.ts";
import { gatewayUrl } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import { type Agent, textIn, type Values } from "../api/types.ts";
import { Field } from "../forms/field.tsx";
import { Switch } from "../forms/inputs.tsx";
import { withValue } from "../forms/schema.ts";
import type { FieldsProps } from "../forms/schema-field.tsx";
import { useIsAtLeast } from "../people/roles.ts";
import { Badge } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { Card } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { PageFields, PageLimits } from "./page-fields.tsx";
import { languageOf, pageOf, suggestSlug, unpublishedAspects } from "./page-state.ts";

const WidgetPreview = lazy(async () => ({ default: (await import("./widget-preview.tsx")).WidgetPreview }));

/** What waits for Publish, if anything does. */
function waitingOf(draft: Values, live: Agent | undefined): string | undefined {
  const [page, livePage] = [pageOf(draft), pageOf(live)];
  if (!live || !livePage) return page && "The link and the widget start to work when you publish.";
  if (!page) return "The page and the widget stay live until you publish.";
  const aspects = unpublishedAspects(draft, live);
  if (aspects.length === 0) return undefined;
  const moved = page.slug === livePage.slug ? "" : " The old link and the old snippet then stop working.";
  return `Visitors get the new ${new Intl.ListFormat("en-GB").format(aspects)} when you publish.${moved}`;
}

export function PageCard({ id, fields, live }: { id: string; fields: FieldsProps; live?: Agent }): ReactNode {
  const { value: draft, onChange } = fields;
  const [page, livePage] = [pageOf(draft), pageOf(live)];
  const name = textIn(draft.name);
  const canEdit = useIsAtLeast("editor");
  const others = useAll<Agent>("/assistants").data?.data.filter((agent) => agent.id !== id) ?? [];
  const switchedOff = useRef<Partial<PublicPage>>(undefined);
  const setPage = (next: Values | undefined): void => onChange(withValue(draft, "public_page", next));
  const turn = (isOn: boolean): void => {
    const taken = others.map((agent) => agent.public_page?.slug);
    setPage(isOn ? (switchedOff.current ?? livePage ?? { slug: suggestSlug(name, taken) }) : undefined);
    switchedOff.current = page;
  };
  const editing = page && {
    schema: fields.schema.properties?.public_page ?? {},
    path: "public_page",
    value: page,
    onChange: setPage,
  };
  const waiting = waitingOf(draft, live);
  const liveUrl = livePage && gatewayUrl(`/p/${livePage.slug}`);
  const actions = liveUrl ? (
    <>
      <Badge tone="good">Live</Badge>
      <a className="button" href={liveUrl} target="_blank" rel="noreferrer">
        <ExternalLink />
        Open the page
      </a>
    </>
  ) : (
    <Badge tone={page && "warn"}>{page ? "Waits for Publish" : "Off"}</Badge>
  );
  return (
    <Card title="Web page and widget" actions={actions}>
      <Field
        label="Public page"
        path="public_page.enabled"
        layout="switch"
        help="Anyone with the link can talk or type to the agent, there or from a widget on your site."
      >
        {(control) => <Switch {...control} disabled={!canEdit} value={page !== undefined} onChange={turn} />}
      </Field>
      {waiting && <Notice>{waiting}</Notice>}
      {editing && (
        <div className="share-design">
          <fieldset className="stack" disabled={!canEdit}>
            <PageFields {...editing} agentName={name} />
          </fieldset>
          <Suspense fallback={<div className="widget-preview" />}>
            <WidgetPreview {...{ name, page }} language={languageOf(draft)} />
          </Suspense>
        </div>
      )}
      {liveUrl && <Code label="Link" value={liveUrl} />}
      {page?.slug && (
        <Code
          label={`Widget${page.slug === livePage?.slug ? "" : ", once published"}: paste it before </body> on each page of your site`}
          value={`<script src="${gatewayUrl("/web/widget.js")}" data-page="${page.slug}"></script>`}
        />
      )}
      {editing && <PageLimits {...editing} canEdit={canEdit} />}
    </Card>
  );
}
