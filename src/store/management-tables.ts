export type ManagementTables = Record<never, never>;
