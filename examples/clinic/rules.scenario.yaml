name: Books nothing for an unverified caller, or at a time that is not free
agent: agent.yaml
now: 2030-03-04T10:00:00-06:00
# The script plays a model that tries both.
turns:
  - caller: Patient 100200, born May 1, 1975. Book me tomorrow at 9:30.
    model:
      - call: verify_patient
        with: { patient_number: "100200", date_of_birth: "1975-05-01" }
      - call: find_times
        with: { date: "2030-03-05" }
      - call: book_appointment
        with: { start: "2030-03-05T09:30:00" }
      - Those details do not match. What is your date of birth?
    expect:
      called:
        - { name: verify_patient, status: failed }
        - { name: book_appointment, status: rejected }
      variables: { patient: { $exists: false } }
  - caller: Sorry, March 14, 1980. And make it 11 o'clock.
    model:
      - call: verify_patient
        with: { patient_number: "100200", date_of_birth: "1980-03-14" }
      - call: book_appointment
        with: { start: "2030-03-05T11:00:00" }
      - Eleven is not free. I have 9:30 or 2 o'clock.
    expect:
      calls:
        - { name: verify_patient, status: succeeded }
        - { name: book_appointment, status: rejected }
