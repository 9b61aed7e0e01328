# A fictional clinic that books appointments in English and Spanish. Its code tools stand in for a backend, so it runs as it is:
#   callwright chat examples/clinic/agent.yaml
# The one sample patient has the number 100200, and was born on 14 March 1980.
name: Example Clinic
first_message: Example Clinic, how can I help? También hablo español.
system_prompt: >-
  You book appointments at Example Clinic. Ask for the patient number and date of birth, and call verify_patient. Then ask
  which day suits, call find_times, and book the time that the caller picks. Give no medical advice. In an emergency, tell the
  caller to hang up and dial 911. For anything else, call transfer. Answer in one short sentence.
# The conversation follows the caller's language. Local speech has no Spanish, so a voice call needs a hosted service's key.
languages:
  - en-US
  - language: es-MX
    first_message: Clínica de Ejemplo, ¿en qué le puedo ayudar?
time_zone: America/Chicago
opening_hours:
  weekly: { mon-fri: 8:00-17:00 }
  holidays: [January 1, July 4, December 25]
tools:
  - name: verify_patient
    description: Check who is calling, by patient number and date of birth.
    type: code
    risk_level: read
    parameters_schema:
      type: object
      properties:
        patient_number: { type: string, pattern: "^[0-9]{6}$", description: The six digits on the patient's card. }
        # A sensitive value reaches the tool, and is masked in the record.
        date_of_birth: { type: string, format: date, sensitive: true }
      required: [patient_number, date_of_birth]
    rules: { max_calls: 3 }
    save: { patient: patient }
    config:
      code: |
        if (args.patient_number !== "100200" || args.date_of_birth !== "1980-03-14") throw new Error("No patient has those details.");
        return { patient: args.patient_number };

  - name: find_times
    description: List the free appointment times on one day.
    type: code
    risk_level: read
    parameters_schema:
      type: object
      properties:
        date: { type: string, format: date }
      required: [date]
    save: { free_times: free }
    config:
      code: |
        const isClosed = [0, 6].includes(new Date(args.date).getUTCDay()) || /-(01-01|07-04|12-25)$/.test(args.date);
        return { free: isClosed ? [] : ["09:30", "14:00"].map((time) => `${args.date}T${time}:00`) };

  - name: book_appointment
    description: Book one of the times that find_times gave, for the verified patient.
    type: code
    parameters_schema:
      type: object
      properties:
        start: { type: string, format: date-time, description: "The time, exactly as find_times gave it." }
      required: [start]
    # The gateway enforces these, whatever the model has been talked into.
    rules:
      requires_variables: [patient]
      allowed_values: { start: free_times }
    # A read_back has one language. Without it, the question is worded in the caller's.
    requires_confirmation: true
    reply: message
    messages:
      - { type: request_complete, language: en, content: "You are booked for {{result.start}}." }
      - { type: request_complete, language: es, content: "Su cita del {{result.start}} queda reservada." }
    config:
      # The patient comes from verify_patient, so the model cannot name another.
      parameters: [{ name: patient, source: variable, variable: patient }]
      code: |
        return { patient: args.patient, start: args.start };

  - name: transfer
    description: Pass the caller to a person, for anything but booking an appointment.
    type: transfer_call
    config:
      destinations:
        - { label: front desk, number: "+13125550100", only_when: open }
        - { label: nurse on call, number: "+13125550101", only_when: closed }
