# Quotes a repair and books the bike into the workshop.
# Runs on Pipecat 1.9 and later.
initial_node: welcome

nodes:
  # The role message set here stays in force for the whole call.
  welcome:
    role_message: >-
      You answer the phone at {{ shop_name }}, a neighbourhood bike shop.
      Everything you write is read aloud, so use one or two short sentences
      and no lists or symbols. Never guess a price or a time.
    task_messages:
      - role: developer
        content: Greet {{ caller.first_name }} and ask what is wrong with the bike.
    pre_actions:
      - type: function
        handler: check_workload
    functions:
      - name: quote_repair
        transition_to:
          field: priced
          cases:
            true: quote
            false: ask_mechanic

  # Give the price before asking for a day, so that nobody is surprised at the till.
  quote:
    task_messages:
      - role: developer
        content: >-
          The job ({{ repair.job }}) costs {{ repair.price }} euros with parts, and
          takes about {{ turnaround }}. Say so, and ask whether to book it in.
    functions:
      - name: accept_quote
        transition_only: true
        description: The caller wants to book the repair.
        transition_to: choose_day
      - name: decline_quote
        transition_only: true
        description: The caller does not want to book now.
        transition_to: goodbye

  # A full day leads back here, and the tool's result names the days that are free.
  choose_day:
    task_messages:
      - role: developer
        content: >-
          Ask which day they can bring the bike in. We are open {{ opening_hours }}.
          If their day was full, apologise and offer the free days.
    functions:
      - name: book_slot
        transition_to:
          field: status
          cases:
            booked: booked
            full: choose_day

  # The day and time are a fixed line, so that the LLM cannot get them wrong.
  booked:
    task_messages:
      - role: developer
        content: Remind them to take off lights and bags. Ask nothing.
    functions:
      - name: finish_call
        transition_only: true
        description: The caller needs nothing else.
        transition_to: goodbye
    post_actions:
      - type: tts_say
        text: You are booked in for {{ slot.day }} at {{ slot.time }}. Is that everything?

  # Anything that is not on the price list goes to a person.
  ask_mechanic:
    task_messages:
      - role: developer
        content: >-
          Explain that a mechanic has to price this one and will ring back today.
          Ask for the make of the bike and when the trouble began, and take a message.
    functions:
      - name: take_message
        transition_to: goodbye

  goodbye:
    task_messages:
      - role: developer
        content: Thank them for calling {{ shop_name }} and wish them a good ride.
    post_actions:
      - type: end_conversation

global_functions:
  - name: get_directions
