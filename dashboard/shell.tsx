import { Braces, LogOut, Menu, SunMoon } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { gatewayUrl } from "./api/client.ts";
import type { ApiKey } from "./api/types.ts";
import { usePath } from "./location.ts";
import { PageAt, SECTIONS } from "./sections.tsx";
import { signOut } from "./sign-in.tsx";
import { Brand } from "./ui/brand.tsx";
import { ActionButton, Button } from "./ui/button.tsx";
import { FaultBoundary } from "./ui/states.tsx";
import { Toasts } from "./ui/toast.tsx";

const THEME = "callwright theme";
const { style } = document.documentElement;
style.colorScheme = localStorage.getItem(THEME) ?? "";

/** To the other theme. Back at the system's own, it follows the system again. */
function switchTheme(): void {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  style.colorScheme = style.colorScheme === other ? "" : other;
  localStorage.setItem(THEME, style.colorScheme);
}

function Navigation({ current, isAdmin }: { current: string; isAdmin: boolean }): ReactNode {
  const sections = [...SECTIONS].filter(([, { isForAdmins }]) => isAdmin || !isForAdmins);
  return (
    <nav aria-label="Main">
      {sections.map(([slug, { name, group, icon: Icon }], index) => (
        <div key={slug}>
          {group !== sections[index - 1]?.[1].group && <p>{group}</p>}
          <a href={`#/${slug}`} aria-current={slug === current ? "page" : undefined}>
            <Icon />
            {name}
          </a>
        </div>
      ))}
    </nav>
  );
}

export function Shell({ signedInWith }: { signedInWith: ApiKey }): ReactNode {
  const [first, id = "", tab] = usePath();
  const slug = first || "agents";
  const place = `${slug}/${id}`;
  const [menuOpenAt, setMenuOpenAt] = useState<string>();
  const isMenuOpen = menuOpenAt === place;
  const main = useRef<HTMLElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it is to run for each new page.
  useEffect(() => {
    setMenuOpenAt(undefined);
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [place]);

  return (
    <div className="shell">
      <header className="sidebar" data-open={isMenuOpen}>
        <div className="sidebar-head">
          <a href="#/agents">
            <Brand />
          </a>
          <Button
            tone="quiet"
            icon={Menu}
            label="Menu"
            aria-expanded={isMenuOpen}
            onClick={() => setMenuOpenAt(isMenuOpen ? undefined : place)}
          />
        </div>
        <Navigation current={slug} isAdmin={signedInWith.scope === "admin"} />
        <div className="sidebar-foot">
          <span className="faint" title={`Signed in with ${signedInWith.name}`}>
            {signedInWith.scope === "admin" ? "Admin" : "Read only"}
          </span>
          <a
            className="button quiet icon-only"
            href={gatewayUrl("/openapi.json")}
            aria-label="OpenAPI document"
            title="OpenAPI document"
          >
            <Braces />
          </a>
          <Button tone="quiet" icon={SunMoon} label="Switch theme" onClick={switchTheme} />
          <ActionButton tone="quiet" icon={LogOut} label="Sign out" run={signOut} />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <FaultBoundary key={place}>
          <PageAt {...{ slug, id, tab }} />
        </FaultBoundary>
      </main>
      <Toasts />
    </div>
  );
}
