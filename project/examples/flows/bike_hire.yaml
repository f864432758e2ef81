# Reserves a hire bike, or puts the caller on the waiting list.
# Subflows and metadata need Pipecat 1.17 or later.
initial_node: choose_bike

nodes:
  # Metadata goes to the caller's app, which uses it to draw a progress bar.
  choose_bike:
    role_message: !include shared/hire_role.txt
    task_messages:
      - role: developer
        content: Greet the caller. Ask what kind of bike they want, and for how many days.
    functions:
      - name: quote_hire
        transition_to:
          field: available
          cases:
            true: offer
          default: contact_for_waiting_list
    metadata:
      progress: 1

  offer:
    task_messages:
      - role: developer
        content: >-
          One {{ hire.kind }} bike for {{ hire.days }} days comes to {{ hire.total }} euros,
          paid on collection. Ask whether to reserve it.
    functions:
      - name: reserve
        transition_only: true
        description: The caller accepts the price.
        transition_to: contact_for_reservation
        metadata:
          event: hire_accepted
      - name: change_bike
        transition_only: true
        description: The caller wants another kind of bike or another length of hire.
        transition_to: choose_bike
    metadata:
      progress: 2

  # Both outcomes need a phone number, so both run the same subflow.
  contact_for_reservation:
    flow: contact
    return_to: reserved

  contact_for_waiting_list:
    flow: contact
    return_to: waiting_list

  reserved:
    task_messages:
      - role: developer
        content: Say that the {{ hire.kind }} bike is reserved, and that they must bring photo ID.
    post_actions:
      - type: text_caller
        handler: send_text
        template: hire_reserved
      - type: tts_say
        text: We have texted the details to {{ contact_phone }}. Enjoy the ride!
      - type: end_conversation
    metadata:
      progress: 3

  waiting_list:
    task_messages:
      - role: developer
        content: >-
          Say that we have no such bike for now, and will ring {{ contact_phone }}
          when one comes in. Then say goodbye.
    post_actions:
      - type: log_outcome
        outcome: waiting_list
      - type: end_conversation

global_functions:
  - name: get_directions

flows:
  contact:
    initial_node: ask_phone
    nodes:
      ask_phone:
        task_messages:
          - role: developer
            content: Ask whether {{ caller.phone }} is the best number for them, or take another.
        functions:
          - name: save_phone
            transition_to: read_back

      # Digits are easily misheard, so they are always read back.
      read_back:
        task_messages:
          - role: developer
            content: Read {{ contact_phone }} back digit by digit and ask if it is right.
        functions:
          - name: number_is_right
            transition_only: true
            description: The caller confirms the number.
            transition_to: return
          - name: number_is_wrong
            transition_only: true
            description: The caller says that the number is wrong.
            transition_to: ask_phone
