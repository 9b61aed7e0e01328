import { startPostgres } from "./postgres-server.ts";

/** One server for the whole run, in which each test makes a database. */
export default async function setUp({ provide }) {
  const server = await startPostgres({ fsync: "off", full_page_writes: "off" });
  provide("postgres", server.origin);
  return server.remove;
}
