import { FileUp } from "lucide-react";
import type { ReactNode } from "react";
import { FileButton } from "../ui/button.tsx";
import { toast } from "../ui/toast.tsx";
import { Field } from "./field.tsx";
import { type Editing, TextInput } from "./inputs.tsx";

const LARGEST_FILE_MIB = 32;

/** Text that is pasted, or read from a file. */
export function SourceField({
  label,
  path,
  help,
  placeholder,
  ...editing
}: Editing & { label: string; path: string; help: string; placeholder?: string }): ReactNode {
  const read = async ([file]: [File, ...File[]]): Promise<void> => {
    if (file.size > LARGEST_FILE_MIB * 2 ** 20) toast(`${file.name} is over ${LARGEST_FILE_MIB} MiB.`, "bad");
    else editing.onChange(await file.text());
  };
  return (
    <>
      <Field {...{ label, path, help }} layout="wide">
        {(control) => (
          <TextInput
            {...control}
            {...editing}
            placeholder={placeholder}
            rows={7}
            className="mono source"
            spellCheck={false}
          />
        )}
      </Field>
      <div className="row">
        <FileButton icon={FileUp} onFiles={read}>
          Choose a file
        </FileButton>
      </div>
    </>
  );
}
