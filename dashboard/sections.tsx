import { useQuery } from "@tanstack/react-query";
import {
  Activity,
  BellRing,
  Blocks,
  BookOpen,
  Bot,
  KeyRound,
  LayoutDashboard,
  LockKeyhole,
  type LucideIcon,
  Megaphone,
  MessagesSquare,
  Phone,
  ScrollText,
  SearchX,
  Stethoscope,
  Users,
  Webhook,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Role } from "../src/store/schema/people.ts";
import { AgentList } from "./agents/agent-list.tsx";
import type * as laterPages from "./later-pages.ts";
import { Home, OverviewPage } from "./overview/overview-page.tsx";
import { reaches, useIsAtLeast } from "./people/roles.ts";
import { Button } from "./ui/button.tsx";
import { Page } from "./ui/page.tsx";
import { Empty, Loading, Notice } from "./ui/states.tsx";

type PageName = keyof typeof laterPages;

interface Section {
  name: string;
  group: string;
  icon: LucideIcon;
  list?: PageName;
  /** The page of one of its items. */
  item?: PageName;
  /** The least that may open it. Without one, a viewer. */
  role?: Role;
}

/** By the first part of the address. */
export const SECTIONS = new Map<string, Section>([
  ["overview", { name: "Overview", group: "", icon: LayoutDashboard, role: "analyst" }],
  ["agents", { name: "Agents", group: "Build", icon: Bot, item: "AgentPage" }],
  ["tools", { name: "Tools", group: "Build", icon: Wrench, list: "ToolList", item: "ToolPage" }],
  ["knowledge", { name: "Knowledge", group: "Build", icon: BookOpen, list: "KnowledgeList", item: "KnowledgePage" }],
  ["calls", { name: "Conversations", group: "Observe", icon: MessagesSquare, list: "CallList", item: "CallPage" }],
  ["health", { name: "Tool health", group: "Observe", icon: Activity, list: "HealthPage", role: "analyst" }],
  ["alerts", { name: "Alerts and budget", group: "Observe", icon: BellRing, list: "AlertsPage", role: "analyst" }],
  ["doctor", { name: "Doctor", group: "Observe", icon: Stethoscope, list: "DoctorPage", role: "editor" }],
  ["numbers", { name: "Numbers", group: "Reach", icon: Phone, list: "NumberList", role: "editor" }],
  ["campaigns", { name: "Campaigns", group: "Reach", icon: Megaphone, list: "CampaignList", item: "CampaignPage" }],
  ["integrations", { name: "Integrations", group: "Connect", icon: Blocks, list: "IntegrationList" }],
  ["credentials", { name: "Credentials", group: "Connect", icon: LockKeyhole, list: "CredentialList" }],
  ["webhooks", { name: "Webhooks", group: "Connect", icon: Webhook, list: "WebhookList", item: "WebhookPage" }],
  ["api-keys", { name: "API keys", group: "Connect", icon: KeyRound, list: "ApiKeyList", role: "owner" }],
  ["members", { name: "Members", group: "Team", icon: Users, list: "MemberList", role: "owner" }],
  ["audit-log", { name: "Audit log", group: "Team", icon: ScrollText, list: "AuditLog", role: "owner" }],
]);

export const sectionsFor = (own: Role): [string, Section][] =>
  [...SECTIONS].filter(([, { role = "viewer" }]) => reaches(own, role));

function LaterPage({ name, ...props }: { name: PageName; id: string; tab?: string }): ReactNode {
  const { data: pages, error } = useQuery({
    queryKey: ["pages"],
    queryFn: () => import("./later-pages.ts"),
    staleTime: "static",
  });
  const Chosen = pages?.[name];
  if (Chosen) return <Chosen {...props} />;
  const reload = <Button onClick={() => location.reload()}>Reload</Button>;
  return (
    <div className="page">
      {error ? (
        <Notice level="error" actions={reload}>
          This page could not be fetched. The gateway is out of reach, or has been upgraded.
        </Notice>
      ) : (
        <Loading />
      )}
    </div>
  );
}

export function PageAt({ slug, id, tab }: { slug: string; id: string; tab?: string }): ReactNode {
  const section = SECTIONS.get(slug);
  if (!useIsAtLeast(section?.role ?? "viewer") && section)
    return (
      <Page title={section.name}>
        <div className="list">
          <Empty icon={LockKeyhole} title="Your role does not open this page">
            An owner can change your role.
          </Empty>
        </div>
      </Page>
    );
  if (slug === "") return <Home />;
  if (slug === "overview" && !id) return <OverviewPage />;
  if (slug === "agents" && !id) return <AgentList />;
  const name = slug === "calls" && id === "report" ? "ReportPage" : section?.[id ? "item" : "list"];
  // An id goes into requests, so it must not be able to name another route.
  if (name && /^[\w-]*$/.test(id)) return <LaterPage {...{ name, id, tab }} />;
  return (
    <Page title="Not found">
      <div className="list">
        <Empty
          icon={SearchX}
          title="There is no such page"
          actions={
            <a className="button" href="#/agents">
              Go to your agents
            </a>
          }
        />
      </div>
    </Page>
  );
}
