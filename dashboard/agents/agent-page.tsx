import type { ReactNode } from "react";
import type { Agent } from "../api/types.ts";
import { DraftPage, type Opened } from "../drafts/draft-page.tsx";
import { FlowTab } from "../flow/flow-tab.tsx";
import { ExperimentTab } from "./experiment-tab.tsx";
import { PromptTab } from "./tabs/prompt-tab.tsx";
import { SettingsTab } from "./tabs/settings-tab.tsx";
import { ShareTab } from "./tabs/share-tab.tsx";
import { ToolsTab } from "./tabs/tools-tab.tsx";
import { VoiceTab } from "./tabs/voice-tab.tsx";
import { TestPanel } from "./test-panel.tsx";

function tabsOf(opened: Opened<Agent>): Record<string, ReactNode> {
  const { fields } = opened.editor;
  return {
    Prompt: <PromptTab {...fields} />,
    Tools: <ToolsTab {...opened} />,
    Voice: <VoiceTab {...fields} />,
    Flow: <FlowTab {...opened} />,
    Settings: <SettingsTab {...fields} />,
    Share: <ShareTab {...opened} />,
    Experiment: <ExperimentTab {...opened} />,
  };
}

export function AgentPage({ id, tab }: { id: string; tab?: string }): ReactNode {
  return (
    <DraftPage<Agent> kind="assistants" {...{ id, tab }} tabs={tabsOf} tester={(opened) => <TestPanel {...opened} />} />
  );
}
