import { type ReactNode, useEffect, useRef } from "react";
import type { PublicPage } from "../../src/definitions/public-page.ts";
import { factsOf } from "../../src/page/facts.ts";
import { WidgetView } from "../../src/page/widget-view.ts";
import { CallwrightClient } from "../../src/sdk/web/index.ts";

interface Props {
  name: string;
  page: Partial<PublicPage>;
  language: string | undefined;
}

/** The widget's own code draws it. It is inert, so it starts no conversation. */
export function WidgetPreview({ name, page, language }: Props): ReactNode {
  const site = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const view = new WidgetView(new CallwrightClient({ page: location.href }), factsOf(name, page, language), () => {});
    view.host.dataset.preview = "";
    view.show(true);
    site.current?.replaceChildren(view.host);
  }, [name, page, language]);
  return (
    <figure className="widget-preview">
      <figcaption>Preview</figcaption>
      <div ref={site} inert />
    </figure>
  );
}
