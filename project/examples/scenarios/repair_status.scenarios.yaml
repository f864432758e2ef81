scenarios:
  - name: A finished bike is ready to collect
    state: {shop_name: Spoke & Sprocket, opening_hours: "nine to six, Tuesday to Saturday"}
    turns:
      - caller: My ticket number is 1041.
        tools:
          find_ticket: {result: {status: ready}, state: {ticket: {bike: blue tourer, total: 55}}}
        expect:
          calls: [find_ticket]
          node: ready
          says: [blue tourer]
      - caller: Lovely, that is all I needed.
        expect:
          calls: [finish_call]
          node: goodbye
