import { type Query, useGet } from "../api/queries.ts";
import type { Schema } from "../forms/schema.ts";

export interface ToolType {
  type: string;
  label: string;
  default_risk_level: string;
  config_schema: Schema;
}

export function useToolTypes(): Query<ToolType[]> {
  return useGet("/tool-types", { staleTime: "static" });
}

export function useToolType(name: unknown): ToolType | undefined {
  return useToolTypes().data?.data.find(({ type }) => type === name);
}
