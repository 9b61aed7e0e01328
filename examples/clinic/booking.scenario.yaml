name: Books in English, once the patient is verified and has said yes
agent: agent.yaml
now: 2030-03-04T10:00:00-06:00
turns:
  - caller: I need an appointment. My number is 100200, and I was born on March 14, 1980.
    model:
      - call: verify_patient
        with: { patient_number: "100200", date_of_birth: "1980-03-14" }
      - Thank you. Which day suits you?
    expect:
      variables: { patient: "100200" }
  - caller: Tomorrow, please.
    model:
      - call: find_times
        with: { date: "2030-03-05" }
      - I have 9:30 in the morning, or 2 in the afternoon.
  - caller: The afternoon.
    model:
      - call: book_appointment
        with: { start: "2030-03-05T14:00:00" }
      - read_back: That is Tuesday, March 5 at 2 PM. Shall I book it?
    expect:
      calls: { name: book_appointment, status: awaiting_confirmation }
  - caller: Yes.
    expect:
      calls: { name: book_appointment, status: succeeded, result: { $contains: "100200" } }
      says: You are booked for Tuesday, March 5, 2030 at 2:00 PM
