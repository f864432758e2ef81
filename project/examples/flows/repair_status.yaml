# Tells a caller whether their bike is ready. Ticket 1041 is, and 1042 is not.
initial_node: ask_ticket

nodes:
  # The LLM greets. Before Pipecat 1.19, talking over a tts_say pre-action stops the call.
  ask_ticket:
    role_message: >-
      You give repair updates by phone for {{ shop_name }}. Be brief and warm.
      Read numbers digit by digit, and promise no date that you were not given.
    task_messages:
      - role: developer
        content: >-
          Say that this is the {{ shop_name }} workshop, and ask for the ticket number.
          Look up the ticket as soon as you have its four digits.
    functions:
      - &look_up
        name: find_ticket
        transition_to:
          field: status
          cases:
            ready: ready
            in_progress: in_progress
          default: try_again

  try_again:
    task_messages:
      - role: developer
        content: No ticket has that number. Say it is in the top corner, and ask for it again.
    pre_actions:
      - type: log_outcome
        outcome: needed_help_with_ticket
    functions:
      - *look_up

  # Misheard numbers are of no more use, so the LLM starts afresh.
  ready:
    task_messages:
      - role: developer
        content: >-
          Their {{ ticket.bike }} is ready, and there is {{ ticket.total }} euros to pay.
          They can collect it {{ opening_hours }}. Tell them, and mention the text we sent.
    pre_actions:
      - type: text_caller
        handler: send_text
        template: ready_to_collect
    functions:
      - &finish
        name: finish_call
        transition_only: true
        description: The caller needs nothing else.
        transition_to: goodbye
    context_strategy: reset

  # The short exchange shows the LLM how to turn down a request for a date.
  in_progress:
    task_messages:
      - role: developer
        content: Their {{ ticket.bike }} is still on the stand. If pressed, answer like this.
      - role: user
        content: Will it be done by tomorrow?
      - role: assistant
        content: I can't promise that, but we will text you the moment it is.
      - role: developer
        content: Now give them the update.
    functions:
      - *finish
    context_strategy: append

  leave_message:
    role_message: You take messages for the mechanics at {{ shop_name }}. Give no advice.
    task_messages:
      - role: developer
        content: Say that the mechanics have their hands full, and take a message.
    functions:
      - name: take_message
        transition_to: goodbye

  # Hanging up in a pre-action says exactly these words, with no turn for the LLM.
  goodbye:
    task_messages: []
    pre_actions:
      - type: log_outcome
        outcome: completed
      - type: end_conversation
        text: Thanks for calling. Goodbye!
        append_text_to_context: false

global_functions:
  - name: ask_for_mechanic
    transition_only: true
    description: The caller wants a person, or has lost their ticket.
    transition_to: leave_message
