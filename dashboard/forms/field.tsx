import { createContext, type ReactNode, use, useEffect, useId, useLayoutEffect } from "react";
import type { Finding, Values } from "../api/types.ts";
import { useParameters } from "../location.ts";
import { isUnder } from "./schema.ts";
import type { Wordings } from "./wording.ts";

interface FormState {
  /** Picks the wording of the fields, as "tools" does. */
  subject: string;
  findings: readonly Finding[];
  /** The agent whose page this is, as it is being edited. Its steps, tools and variables are offered. */
  agent?: Values;
  /** Told of those that are shown beside a field. */
  onPlaced?(findings: readonly Finding[]): void;
}

export const FormContext = createContext<FormState>({
  subject: "",
  findings: [],
});

/** Words for the fields inside it, by name, which win over the usual ones. */
export const OwnWordings = createContext<Wordings | undefined>(undefined);

export function useFindings(path: string): Finding[] {
  return use(FormContext).findings.filter((finding) => isUnder(finding.path, path));
}

export const hasError = (findings: readonly Finding[]): boolean => findings.some(({ level }) => level === "error");

/** Whether a fold is to open: it hides an error, or the field that the address points at with `?at=`. */
export function useNeedsAttention(hides: (path: string) => boolean): boolean {
  const [{ at }] = useParameters();
  const { findings } = use(FormContext);
  return (at !== undefined && hides(at)) || hasError(findings.filter(({ path }) => hides(path)));
}

export function Remarks({ findings, id }: { findings: readonly Finding[]; id?: string }): ReactNode {
  const { onPlaced } = use(FormContext);
  useLayoutEffect(() => onPlaced?.(findings));
  if (findings.length === 0) return null;
  return (
    <p id={id} tabIndex={-1} className={`remark ${hasError(findings) ? "error" : findings[0]?.level}`}>
      {[...new Set(findings.map(({ message }) => message))].join(" ")}
    </p>
  );
}

export interface Control {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

interface FieldProps {
  label: string;
  /** Findings at or under it are shown here. */
  path: string;
  help?: ReactNode;
  problem?: string;
  layout?: "wide" | "switch";
  children(control: Control): ReactNode;
}

export function Field({ label, path, help, problem, layout, children }: FieldProps): ReactNode {
  const id = useId();
  const found = useFindings(path);
  const findings: Finding[] = problem ? [{ level: "error", path, message: problem }] : found;
  return (
    <div className={`field ${layout ?? ""}`} data-path={path}>
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}-remark ${id}-help`, "aria-invalid": hasError(findings) })}
      <Remarks id={`${id}-remark`} findings={findings} />
      {help && (
        <p id={`${id}-help`} className="help">
          {help}
        </p>
      )}
    </div>
  );
}

interface GroupProps extends Pick<FieldProps, "path" | "help"> {
  label?: string;
  /** Findings under its path are shown beside the fields inside it. */
  holdsFields?: boolean;
  children: ReactNode;
}

/** Several controls that edit one value. */
export function Group({ label, path, help, holdsFields, children }: GroupProps): ReactNode {
  const findings = useFindings(path).filter((finding) => !holdsFields || finding.path === path);
  return (
    <fieldset className="field wide" data-path={path}>
      {label && <legend>{label}</legend>}
      {help && <p className="help">{help}</p>}
      <Remarks findings={findings} />
      {children}
    </fieldset>
  );
}

function focusFirstFault(): void {
  const form = document.querySelector("dialog[open]") ?? document;
  // A fault in a list or a group has no control of its own.
  const first =
    form.querySelector<HTMLElement>("[aria-invalid=true], .remark.error") ?? form.querySelector("[role=alert]");
  first?.scrollIntoView({ block: "center" });
  first?.focus({ preventScroll: true });
}

/** Moves the focus to the first fault, once each new refusal is on show. */
export function useFocusOnFault(refusal: Error | null): void {
  useEffect(() => {
    if (!refusal) return;
    const focused = document.activeElement;
    // On a busy machine the frame comes late, and by then the user may be typing elsewhere.
    requestAnimationFrame(() => [focused, document.body].includes(document.activeElement) && focusFirstFault());
  }, [refusal]);
}
