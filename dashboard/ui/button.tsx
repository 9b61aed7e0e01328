import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { useAction } from "../api/queries.ts";
import { toast } from "./toast.tsx";

export interface ButtonProps extends Omit<ComponentProps<"button">, "content"> {
  tone?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
  /** It takes no clicks but, unlike a disabled one, keeps the focus. */
  busy?: boolean;
}

export function Button({
  tone,
  icon: Icon,
  label,
  busy,
  children,
  onClick,
  className = "",
  ...rest
}: ButtonProps): ReactNode {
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
  return <Button {...rest} busy={action.isPending} onClick={onClick} />;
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
