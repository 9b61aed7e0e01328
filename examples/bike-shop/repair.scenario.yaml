name: Answers from the document, then hands a repair to the workshop
agent: agent.yaml
live: shop_facts
mocks:
  repair_status:
    when: { ticket: "4417" }
    reply: { state: ready, total: $35 }
turns:
  - caller: Are you open on Saturday?
    model:
      - call: shop_facts
        with: { query: open on Saturday }
      - Yes, from 10:00 to 16:00.
    expect:
      calls: { name: shop_facts, result: { $contains: 10:00 to 16:00 } }
  - caller: Is my bike ready? I left it with you for a repair.
    model: { call: to_workshop }
    expect:
      agent: Workshop
      says: ticket number
  - caller: It is 4417.
    model:
      - call: repair_status
        with: { ticket: "4417" }
      - It is ready, and comes to $35.
    expect:
      calls:
        name: repair_status
        request: { method: GET, url: https://example.com/repairs/4417 }
      variables: { repair_state: ready }
