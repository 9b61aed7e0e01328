import { FileUp } from "lucide-react";
import type { ReactNode } from "react";
import type { Values } from "../api/types.ts";
import { Button, FileButton } from "../ui/button.tsx";
import { toast } from "../ui/toast.tsx";
import { Field } from "./field.tsx";
import { type Editing, memberOf, TextInput } from "./inputs.tsx";

const LARGEST_FILE_MIB = 32;

// A lenient decoder would put U+FFFD for each accented letter of a file in another encoding.
const utf8 = new TextDecoder("utf-8", { fatal: true });

interface SourceFieldProps extends Editing<Values> {
  label: string;
  path: string;
  help: string;
  placeholder?: string;
  /** A chosen file is not read here. It is the field's value, to be sent as it is. */
  keepsFile?: boolean;
}

/** The form's field `path`: text that is pasted, or a file. */
export function SourceField({ label, path, help, placeholder, keepsFile, ...form }: SourceFieldProps): ReactNode {
  const editing = memberOf(form, path);
  const chosen = editing.value instanceof File ? editing.value : undefined;
  const read = async ([file]: [File, ...File[]]): Promise<void> => {
    if (file.size > LARGEST_FILE_MIB * 2 ** 20) return toast(`${file.name} is over ${LARGEST_FILE_MIB} MiB.`, "bad");
    const bytes = await file.arrayBuffer();
    try {
      // A copy, since a browser will not send a file that has changed on disk.
      editing.onChange(keepsFile ? new File([bytes], file.name) : utf8.decode(bytes));
    } catch {
      toast(`${file.name} is not UTF-8 text. Save it with the encoding UTF-8.`, "bad");
    }
  };
  return (
    <>
      <Field {...{ label, path, help }} layout="wide">
        {(control) =>
          chosen ? (
            <input {...control} readOnly value={chosen.name} />
          ) : (
            <TextInput
              {...control}
              {...editing}
              placeholder={placeholder}
              rows={7}
              className="mono source"
              spellCheck={false}
            />
          )
        }
      </Field>
      <div className="row">
        <FileButton icon={FileUp} onFiles={read}>
          Choose a file
        </FileButton>
        {chosen && (
          <Button tone="quiet" onClick={() => editing.onChange(undefined)}>
            Paste instead
          </Button>
        )}
      </div>
    </>
  );
}
