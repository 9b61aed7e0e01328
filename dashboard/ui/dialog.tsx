import { X } from "lucide-react";
import {
  createContext,
  type ReactNode,
  type RefObject,
  Suspense,
  use,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { createPortal } from "react-dom";
import { useAction } from "../api/queries.ts";
import { Button, type ButtonProps } from "./button.tsx";
import { Failure, Loading } from "./states.tsx";

interface DialogProps {
  title: string;
  onClose(): void;
  wide?: boolean;
  children: ReactNode;
}

type Step = (() => void) | undefined;

const LastStep = createContext<RefObject<Step>>({ current: undefined });

/** What is still to be done when the dialog is closed with X or Escape. */
export function useOnDismiss(step: Step): void {
  const lastStep = use(LastStep);
  useLayoutEffect(() => {
    if (!step) return undefined;
    lastStep.current = step;
    return () => {
      lastStep.current = undefined;
    };
  });
}

export function Dialog({ title, onClose, wide, children }: DialogProps): ReactNode {
  const id = useId();
  const element = useRef<HTMLDialogElement>(null);
  const lastStep = useRef<Step>(undefined);
  const dismiss = (): void => {
    onClose();
    lastStep.current?.();
  };
  useLayoutEffect(() => {
    const dialog = element.current;
    if (!dialog) return undefined;
    dialog.showModal();
    // A form's fields may come later, with their schema.
    const focusFirstField = (): void => {
      const field = dialog.querySelector<HTMLElement>("input:not([type=file], [type=checkbox]), textarea, select");
      field?.focus();
      if (field) watcher.disconnect();
    };
    const watcher = new MutationObserver(focusFirstField);
    watcher.observe(dialog, { childList: true, subtree: true });
    focusFirstField();
    return () => {
      watcher.disconnect();
      // Closing it before it is removed gives the focus back to what opened it.
      dialog.close();
      // That may be gone, as a deleted row's button is, and the focus would fall to the start of the page.
      requestAnimationFrame(() => {
        if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
      });
    };
  }, []);
  return createPortal(
    <dialog
      ref={element}
      className={wide ? "wide" : undefined}
      aria-labelledby={id}
      onClose={(event) => event.target === event.currentTarget && dismiss()}
      onSubmit={(event) => event.stopPropagation()}
    >
      <div className="dialog-head">
        <h2 id={id}>{title}</h2>
        <Button tone="quiet" icon={X} label="Close" onClick={dismiss} />
      </div>
      <div className="dialog-body stack">
        <LastStep value={lastStep}>{children}</LastStep>
      </div>
    </dialog>,
    document.body,
  );
}

export interface DialogButtonProps extends ButtonProps {
  heading: string;
  wide?: boolean;
  content(close: () => void): ReactNode;
}

export function DialogButton({ heading, wide, content, ...button }: DialogButtonProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button needs="editor" {...button} onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title={heading} wide={wide} onClose={close}>
          <Suspense fallback={<Loading />}>{content(close)}</Suspense>
        </Dialog>
      )}
    </>
  );
}

interface Question {
  verb: string;
  consequence: string;
  run(): Promise<unknown>;
}

function Confirmation({
  verb,
  consequence,
  run,
  tone,
  close,
}: Question & Pick<ButtonProps, "tone"> & { close(): void }): ReactNode {
  const action = useAction(run, close);
  return (
    <>
      <p>{consequence}</p>
      <Failure error={action.error} />
      <div className="dialog-foot">
        <Button onClick={close}>Cancel</Button>
        <Button tone={tone === "primary" ? tone : "danger"} busy={action.isPending} onClick={() => action.mutate()}>
          {verb}
        </Button>
      </div>
    </>
  );
}

/** For what cannot be undone. */
export function ConfirmButton({
  verb,
  subject,
  consequence,
  run,
  ...button
}: Question & ButtonProps & { subject: string }): ReactNode {
  return (
    <DialogButton
      label={button.children ? undefined : `${verb} ${subject}`}
      {...button}
      heading={`${verb} ${subject}?`}
      content={(close) => <Confirmation {...{ verb, consequence, run, close }} tone={button.tone} />}
    />
  );
}
