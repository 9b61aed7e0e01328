import type { ReactNode } from "react";
import { Remarks, useFindings } from "./field.tsx";

/** Several controls that make up one field. */
export function Fieldset({ label, path, children }: { label: string; path: string; children: ReactNode }): ReactNode {
  return (
    <fieldset className="field wide">
      <legend>{label}</legend>
      {children}
      <Remarks findings={useFindings(path)} />
    </fieldset>
  );
}
