import type { ComponentProps, ReactNode } from "react";
import { usePath } from "../location.ts";
import { useSections } from "../sections.tsx";
import { Page } from "../ui/page.tsx";

/** On a phone, the current tab may be off the screen. */
function reveal(tab: HTMLElement | null): void {
  tab?.parentElement?.scrollTo({ left: tab.offsetLeft - innerWidth / 2 });
}

/** One of the pages that the menu gathers under Settings. */
export function SettingsPage({ children, ...page }: ComponentProps<typeof Page>): ReactNode {
  const [current] = usePath();
  const tabs = [...useSections()].filter(([, { isTab }]) => isTab);
  return (
    <Page {...page}>
      <nav className="tabs settings-tabs" aria-label="Settings">
        {tabs.map(([slug, { name }]) => (
          <a
            key={slug}
            ref={slug === current ? reveal : undefined}
            href={`#/${slug}`}
            aria-current={slug === current ? "page" : undefined}
          >
            {slug === "settings" ? "General" : name}
          </a>
        ))}
      </nav>
      {children}
    </Page>
  );
}
