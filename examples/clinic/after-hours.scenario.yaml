name: After hours, only the nurse on call can be reached
agent: agent.yaml
now: 2030-03-04T21:00:00-06:00
caller: { number: "+13125550111" }
variables: { language: es-MX }
opening:
  expect: { says: Clínica de Ejemplo }
turns:
  - caller: Quiero hablar con la recepción.
    model:
      - call: transfer
        with: { destination: front desk }
      - La recepción abre mañana a las ocho. ¿Le paso con la enfermera de guardia?
    expect:
      calls: { name: transfer, status: rejected }
      ended: false
  - caller: Sí, con la enfermera, por favor.
    model:
      call: transfer
      with: { destination: nurse on call }
    expect:
      calls: { name: transfer, with: { destination: nurse on call } }
      ended: transferred
