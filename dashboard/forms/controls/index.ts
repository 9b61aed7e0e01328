import type { ReactNode } from "react";
import type { ControlProps } from "./control.ts";
import { CredentialControl, SecretControl } from "./credentials.tsx";
import { ModelControl, ProviderControl } from "./models.tsx";
import { TemplateControl } from "./offered.tsx";
import { PropertiesControl } from "./properties.tsx";
import { VoiceControl } from "./voice.tsx";
import { WeeklyHours } from "./weekly-hours.tsx";

export type ControlName =
  "credential" | "secret" | "provider" | "model" | "voice" | "template" | "hours" | "properties";

/** For the fields that their schema alone does not describe well. A wording names one as its `control`. */
export const CONTROLS: Record<ControlName, (props: ControlProps) => ReactNode> = {
  credential: CredentialControl,
  secret: SecretControl,
  provider: ProviderControl,
  model: ModelControl,
  voice: VoiceControl,
  template: TemplateControl,
  hours: WeeklyHours,
  properties: PropertiesControl,
};
