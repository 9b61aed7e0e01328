name: Covers the wait, and owns up when the backend never answers
agent: agent.yaml
mocks:
  repair_status: { timeout: true }
turns:
  - caller: I am calling about my repair.
    model: { call: to_workshop }
  - caller: Ticket 4417.
    model:
      - call: repair_status
        with: { ticket: "4417" }
      - Sorry, I cannot look that up just now.
    expect:
      calls: { name: repair_status, status: timed_out }
      says: slow today
      variables: { repair_state: { $exists: false } }
