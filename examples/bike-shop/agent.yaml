# A squad: the front desk answers from a document, and hands repairs to the workshop.
name: Front desk
first_message: Spoke and Chain, how can I help?
system_prompt: >-
  You answer the phone at Spoke and Chain, a bicycle shop. Look up opening hours, prices and returns with shop_facts,
  and never guess them. Hand questions about a repair to the workshop. Answer in one short sentence.
tools:
  - name: shop_facts
    description: Look up opening hours, prices and the returns policy.
    type: query
    config: { documents: [shop.md], mode: keyword, top_k: 1 }
  - name: to_workshop
    description: Hand over when the caller asks about a bicycle that is in for repair.
    type: handoff
    config: { assistant: Workshop, message: I will put you through to the workshop. }
squad:
  - name: Workshop
    first_message: Workshop here. What is your ticket number?
    system_prompt: You tell callers how their repair stands. Call repair_status with their ticket number.
    tools:
      - name: repair_status
        description: Get the state of a repair by its ticket number.
        type: api_request
        risk_level: read
        parameters_schema:
          type: object
          properties:
            ticket: { type: string, pattern: "^[0-9]{4}$", description: The four digits on the repair ticket. }
          required: [ticket]
        save: { repair_state: state }
        messages:
          - { type: request_delayed, content: The workshop's system is slow today., timing_milliseconds: 3000 }
        config:
          method: GET
          # Put your own backend here.
          url: https://example.com/repairs/{ticket}
          path_parameters: [{ name: ticket }]
