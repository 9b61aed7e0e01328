import { FileUp } from "lucide-react";
import type { ReactNode } from "react";
import type { Values } from "../api/types.ts";
import { FileButton } from "../ui/button.tsx";
import { toast } from "../ui/toast.tsx";
import { Field } from "./field.tsx";
import { type Editing, memberOf, TextInput } from "./inputs.tsx";

const LARGEST_FILE_MIB = 32;

/** The form's field `path`: text that is pasted, or read from a file. */
export function SourceField({
  label,
  path,
  help,
  placeholder,
  ...form
}: Editing<Values> & { label: string; path: string; help: string; placeholder?: string }): ReactNode {
  const editing = memberOf(form, path);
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
