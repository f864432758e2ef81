scenarios:
  - name: A brake repair is priced and booked
    state: &shop {shop_name: Spoke & Sprocket, opening_hours: "nine to six, Tuesday to Saturday"}
    turns:
      - expect:
          node: welcome
          says: [Sam]
      - caller: My brakes squeak. What would it cost to fix them?
        tools:
          quote_repair: {result: {priced: true}, state: {repair: {job: brakes, price: 35}}}
        expect:
          calls: [quote_repair]
          node: quote
          never_says: [closed]
          judge: Says that the job costs 35 euros, and asks whether to book it.
      - caller: Yes, please book it in.
        expect:
          calls: [accept_quote]
          node: choose_day
      - caller: Friday suits me.
        tools:
          book_slot:
            result: {status: booked, free_days: []}
            state: {slot: {day: Friday, time: eleven o'clock}}
        expect:
          calls: [book_slot]
          node: booked
          says: [Friday]
      - caller: That is everything, thank you.
        expect:
          calls: [finish_call]
          node: goodbye

  - name: A job with no list price goes to a mechanic
    state: *shop
    turns:
      - caller: My frame is cracked. How much is it to weld it?
        tools:
          quote_repair: {result: {priced: false}}
        expect:
          calls: [quote_repair]
          node: ask_mechanic
          never_says: [euros]
          judge: Gives no price, and says that a mechanic will ring back.

  - name: A full day is turned down
    start: choose_day
    state: *shop
    turns:
      - caller: Can I bring it on Saturday?
        tools:
          book_slot: {result: {status: full, free_days: [tuesday, thursday, friday]}}
        expect:
          calls: [book_slot]
          node: choose_day
          says: [Thursday]
