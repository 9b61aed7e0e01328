import { useQuery } from "@tanstack/react-query";
import {
  Activity,
  BellRing,
  Blocks,
  BookOpen,
  Bot,
  Cpu,
  LayoutDashboard,
  LockKeyhole,
  type LucideIcon,
  Megaphone,
  MessagesSquare,
  Phone,
  SearchX,
  Settings,
  Stethoscope,
  Webhook,
  Wrench,
} from "lucide-react";
import { type ReactNode, use } from "react";
import type { Role } from "../src/store/schema/people.ts";
import { AgentList } from "./agents/agent-list.tsx";
import type * as laterPages from "./later-pages.ts";
import { OverviewPage } from "./overview/overview-page.tsx";
import { OwnRole, reaches, useIsOperator } from "./people/roles.ts";
import { Home } from "./start/progress.tsx";
import { StartPage } from "./start/start-page.tsx";
import { Button } from "./ui/button.tsx";
import { Page } from "./ui/page.tsx";
import { Empty, Loading, Notice } from "./ui/states.tsx";

type PageName = keyof typeof laterPages;

interface Section {
  name: string;
  /** Its place in the menu, if it has one. */
  menu?: [group: string, icon: LucideIcon];
  /** It is one of the pages of Settings. */
  isTab?: boolean;
  list?: PageName;
  /** The page of one of its items. */
  item?: PageName;
  /** The least that may open it. Without one, a viewer. */
  role?: Role | "operator";
}

/** By the first part of the address. */
const SECTIONS = new Map<string, Section>([
  ["overview", { name: "Overview", menu: ["", LayoutDashboard], role: "analyst" }],
  ["agents", { name: "Agents", menu: ["Build", Bot], item: "AgentPage" }],
  ["tools", { name: "Tools", menu: ["Build", Wrench], list: "ToolList", item: "ToolPage" }],
  ["knowledge", { name: "Knowledge", menu: ["Build", BookOpen], list: "KnowledgeList", item: "KnowledgePage" }],
  ["calls", { name: "Conversations", menu: ["Observe", MessagesSquare], list: "CallList", item: "CallPage" }],
  ["health", { name: "Tool health", menu: ["Observe", Activity], list: "HealthPage", role: "analyst" }],
  ["alerts", { name: "Alerts and budget", menu: ["Observe", BellRing], list: "AlertsPage", role: "analyst" }],
  ["doctor", { name: "Doctor", menu: ["Observe", Stethoscope], list: "DoctorPage", role: "editor" }],
  ["numbers", { name: "Numbers", menu: ["Reach", Phone], list: "NumberList", item: "NumberPage", role: "editor" }],
  ["campaigns", { name: "Campaigns", menu: ["Reach", Megaphone], list: "CampaignList", item: "CampaignPage" }],
  ["providers", { name: "Providers", menu: ["Connect", Cpu], list: "ProviderList" }],
  ["integrations", { name: "Integrations", menu: ["Connect", Blocks], list: "IntegrationList" }],
  ["credentials", { name: "Credentials", menu: ["Connect", LockKeyhole], list: "CredentialList" }],
  ["webhooks", { name: "Webhooks", menu: ["Connect", Webhook], list: "WebhookList", item: "WebhookPage" }],
  ["settings", { name: "Settings", menu: ["", Settings], isTab: true, list: "GeneralPage" }],
  ["members", { name: "Members", isTab: true, list: "MemberList", role: "owner" }],
  ["api-keys", { name: "API keys", isTab: true, list: "ApiKeyList", role: "owner" }],
  ["audit-log", { name: "Audit log", isTab: true, list: "AuditLog", role: "owner" }],
  ["prices", { name: "Prices", isTab: true, list: "PriceList" }],
  ["workspaces", { name: "Workspaces", isTab: true, list: "WorkspaceList", role: "operator" }],
  ["start", { name: "Get started", isTab: true, role: "editor" }],
]);

/** Those that whoever is signed in may open. */
export function useSections(): Map<string, Section> {
  const [own, isOperator] = [use(OwnRole), useIsOperator()];
  return new Map(
    [...SECTIONS].filter(([, { role = "viewer" }]) => (role === "operator" ? isOperator : reaches(own, role))),
  );
}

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
  if (!useSections().has(slug) && section)
    return (
      <Page title={section.name}>
        <div className="list">
          <Empty icon={LockKeyhole} title="Your role does not open this page">
            {section.role === "operator" ? "It is for whoever runs the gateway." : "An owner can change your role."}
          </Empty>
        </div>
      </Page>
    );
  if (slug === "") return <Home />;
  if (slug === "start" && !id) return <StartPage />;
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
