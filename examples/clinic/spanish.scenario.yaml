name: Follows the caller into Spanish, with dictated digits, the yes and the date
agent: agent.yaml
now: 2030-03-04T10:00:00-06:00
turns:
  - caller: Hola, quiero una cita para mañana, por favor.
    model: Claro. ¿Cuál es su número de paciente y su fecha de nacimiento?
  - caller: Es el uno cero cero dos cero cero, y nací el 14 de marzo de 1980.
    model:
      - call: verify_patient
        with: { patient_number: uno cero cero dos cero cero, date_of_birth: "1980-03-14" }
      - call: find_times
        with: { date: "2030-03-05" }
      - Mañana tengo a las nueve y media, o a las dos de la tarde.
    expect:
      variables: { patient: "100200" }
  - caller: A las nueve y media.
    model:
      - call: book_appointment
        with: { start: "2030-03-05T09:30:00" }
      - read_back: Sería el martes 5 de marzo a las 9:30. ¿La reservo?
    expect:
      calls: { name: book_appointment, status: awaiting_confirmation }
  - caller: Sí.
    expect:
      calls: { name: book_appointment, status: succeeded }
      says: ["Su cita del martes, 5 de marzo de 2030", queda reservada]
      never_says: You are booked
