export interface DeliveryTables {
  outbox: {
    id: string;
    kind: string;
    session_id: string | null;
    receiver: string;
    /** The payload. */
    sealed: string;
    status: "pending" | "delivered" | "failed";
    /** Since it was enqueued, or last resent. */
    attempts: number;
    /** The latest attempts. */
    log: string;
    /** Null unless pending. */
    due_at: string | null;
    created_at: string;
  };
}
