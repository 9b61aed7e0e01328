import { Braces, LogOut, Menu, SunMoon } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { gatewayUrl } from "./api/client.ts";
import type { ApiKey } from "./api/types.ts";
import { usePath } from "./location.ts";
import { AccountButton, WorkspaceSwitcher } from "./people/account.tsx";
import { isOperator, OwnRole, OwnWorkspace, roleOf } from "./people/roles.ts";
import { PageAt, useSections } from "./sections.tsx";
import { signOut } from "./sign-in.tsx";
import { StartLink, useOpenSetup } from "./start/progress.tsx";
import { Brand } from "./ui/brand.tsx";
import { ActionButton, Button } from "./ui/button.tsx";
import { inWords } from "./ui/format.ts";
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

function Navigation({ current }: { current: string }): ReactNode {
  const sections = useSections();
  const isStarting = useOpenSetup() !== undefined && current === "start";
  const marked = sections.get(current)?.isTab && !isStarting ? "settings" : current;
  const entries = [...sections].flatMap(([slug, { name, menu }]) =>
    menu ? { slug, name, group: menu[0], Icon: menu[1] } : [],
  );
  return (
    <nav aria-label="Main">
      <StartLink isCurrent={isStarting} />
      {entries.map(({ slug, name, group, Icon }, index) => (
        <div key={slug}>
          {index > 0 && group !== entries[index - 1]?.group && <p>{group}</p>}
          <a href={`#/${slug}`} aria-current={slug === marked ? "page" : undefined}>
            <Icon />
            {name}
          </a>
        </div>
      ))}
    </nav>
  );
}

export function Shell({ signedInWith }: { signedInWith: ApiKey }): ReactNode {
  return (
    <OwnRole value={roleOf(signedInWith)}>
      <OwnWorkspace value={{ id: signedInWith.workspace_id, isOperator: isOperator(signedInWith) }}>
        <Frame signedInWith={signedInWith} />
      </OwnWorkspace>
    </OwnRole>
  );
}

function Frame({ signedInWith }: { signedInWith: ApiKey }): ReactNode {
  const [slug = "", id = "", tab] = usePath();
  const role = roleOf(signedInWith);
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
          <a href="#/">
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
        <WorkspaceSwitcher me={signedInWith} />
        <Navigation current={slug} />
        {signedInWith.member && <AccountButton member={signedInWith.member} />}
        <div className="sidebar-foot">
          <span className="faint" title={`Signed in with ${signedInWith.name}`}>
            {signedInWith.member ? inWords(role) : role === "owner" ? "Admin" : "Read only"}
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
          <ActionButton tone="quiet" icon={LogOut} label="Sign out" needs="analyst" run={signOut} />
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
