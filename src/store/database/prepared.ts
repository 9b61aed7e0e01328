import type { Compilable } from "kysely";
import { cachedByIdentity } from "../../lib/cached.ts";
import type { Database } from "../schema/tables.ts";
import { kysely } from "./kysely.ts";

const PLACEHOLDER = "\0id";

/** A select by one id, compiled once for each handle: building and scoping a query costs more than running it. */
export function selectById<Row>(
  build: (database: Database, id: string) => Compilable<Row>,
): (database: Database, id: string) => Promise<Row[]> {
  const compiledFor = cachedByIdentity((database: Database) => build(database, PLACEHOLDER).compile());
  return async (database, id) => {
    const query = compiledFor(database);
    const parameters = query.parameters.map((value) => (value === PLACEHOLDER ? id : value));
    return (await kysely(database).executeQuery<Row>({ ...query, parameters })).rows;
  };
}
