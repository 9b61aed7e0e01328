import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import type { Role } from "../../src/store/schema/people.ts";
import { useAction } from "../api/queries.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { toast } from "./toast.tsx";

export interface ButtonProps extends Omit<ComponentProps<"button">, "content"> {
  tone?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
  /** It takes no clicks but, unlike a disabled one, keeps the focus. */
  busy?: boolean;
  /** The least role that sees it. One that makes a change, or opens a dialog, needs an editor unless this says less. */
  needs?: Role;
}

export function Button({
  tone,
  icon: Icon,
  label,
  busy,
  needs = "analyst",
  children,
  onClick,
  className = "",
  ...rest
}: ButtonProps): ReactNode {
  if (!useIsAtLeast(needs)) return null;
  return (
    <button
      type="button"
      className={`button ${tone ?? ""} ${children ? "" : "icon-only"} ${className}`}
      aria-label={label}
      title={label}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

/** Makes a change at once, and says how it went. */
export function ActionButton({
  run,
  done,
  ...rest
}: ButtonProps & { run(): Promise<unknown>; done?: string }): ReactNode {
  const action = useAction(run, () => done && toast(done));
  const onClick = (): void => action.mutate(undefined, { onError: ({ message }) => toast(message, "bad") });
  return <Button needs="editor" {...rest} busy={action.isPending} onClick={onClick} />;
}

interface FileButtonProps {
  icon: LucideIcon;
  accept?: string;
  multiple?: boolean;
  onFiles(files: [File, ...File[]]): void;
  children: ReactNode;
}

export function FileButton({ icon: Icon, onFiles, children, ...rest }: FileButtonProps): ReactNode {
  return (
    <label className="button">
      <Icon />
      {children}
      <input
        type="file"
        className="unseen"
        {...rest}
        onChange={({ target }) => {
          const [first, ...others] = target.files ?? [];
          if (first) onFiles([first, ...others]);
          // Or choosing the same file again would do nothing.
          target.value = "";
        }}
      />
    </label>
  );
}
