import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import type { Database } from "./tables.ts";

const PART_BYTES = 512 * 1024;

/** Replaces what is stored for the session, unless the session has been erased. */
export function storeRecording(database: Database, session_id: string, file: string): Promise<void> {
  return database
    .transaction()
    .setIsolationLevel("read committed")
    .execute(async (transaction) => {
      const session = transaction.selectFrom("sessions").select("id").where("id", "=", session_id).forKeyShare();
      if (!(await session.executeTakeFirst())) return;
      await transaction.deleteFrom("recordings").where("session_id", "=", session_id).execute();
      let position = 0;
      for await (const part of createReadStream(file, { highWaterMark: PART_BYTES }) as AsyncIterable<Buffer>) {
        const row = { session_id, position, size: part.length, base64: part.toString("base64") };
        await transaction.insertInto("recordings").values(row).execute();
        position += part.length;
      }
    });
}

export async function readRecording(
  database: Database,
  id: string,
): Promise<{ size: number; stream: Readable } | undefined> {
  const own = database.selectFrom("recordings").where("session_id", "=", id);
  const parts = await own.select(["position", "size"]).orderBy("position").execute();
  async function* bytes(): AsyncGenerator<Buffer> {
    for (const { position } of parts) {
      const { base64 } = await own.select("base64").where("position", "=", position).executeTakeFirstOrThrow();
      yield Buffer.from(base64, "base64");
    }
  }
  const last = parts.at(-1);
  return last && { size: last.position + last.size, stream: Readable.from(bytes(), { objectMode: false }) };
}
