name: Books a cab once the caller has confirmed the fare
agent: agent.ts
# The module's own handlers answer these. They touch nothing outside it.
live: [set_trip, quote_fare, book_ride]
turns:
  - caller: From the station to the airport, please.
    model:
      - call: set_trip
        with: { pickup: the station, destination: the airport }
      - call: quote_fare
      - That is $27.40. Would you like to book it?
    expect:
      calls:
        - name: set_trip
          with: { pickup: { $contains: station }, destination: { $contains: airport } }
        - quote_fare
      variables: { fare: $27.40 }
  - caller: Book it.
    model: { call: book_ride }
    expect:
      calls: { name: book_ride, status: awaiting_confirmation }
      says: from Central Station to the airport for $27.40
  - caller: Yes.
    expect:
      calls: { name: book_ride, status: succeeded }
      says: Cab 7 is on its way
