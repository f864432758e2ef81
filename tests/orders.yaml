# Takes an order by phone.
initial_node: greet
nodes:
  # Keep the greeting short.
  greet:
    role_message: You answer the phone at {{ shop_name }}.
    task_messages:
      - role: developer
        content: |
          Greet the caller.
          Ask what they would like.
    pre_actions:
      - type: function
        handler: log_call
    functions:
      - name: check_stock
        transition_to:
          field: status
          cases:
            in_stock: delivery
            sold_out: sorry
          default: greet
        metadata:
          spinner: true
    metadata:
      screen: welcome
      weights: [1, 1.0, null]
  delivery:
    flow: address
    return_to: confirm
  confirm:
    task_messages:
      - role: developer
        content: Read back {{ item }} for {{ address }}.
      - role: user
        content: Is my order right?
    pre_actions:
      - type: tts_say
        text: One moment, please.
    functions:
      - name: place_order
        transition_to: goodbye
      - name: start_again
        transition_only: true
        description: The caller wants something else.
        transition_to: greet
    context_strategy: reset
  sorry:
    task_messages:
      - role: developer
        content: Say that {{ item }} is sold out.
    functions:
      - name: give_up
        transition_only: true
        description: The caller wants nothing else.
        transition_to: goodbye
    context_strategy: append
    respond_immediately: false
  goodbye:
    task_messages:
      - role: developer
        content: Thank the caller.
    post_actions:
      - type: notify_staff
        channel: orders
        priority: 2
      - type: end_conversation
        text: Goodbye.
global_functions:
  - name: opening_hours
flows:
  address:
    initial_node: ask
    nodes:
      ask:
        task_messages:
          - role: developer
            content: Ask where to deliver.
        functions:
          - name: save_address
            transition_to: check
      check:
        task_messages:
          - role: developer
            content: Ask whether {{ address }} is right.
        functions:
          - name: address_is_right
            transition_only: true
            description: The caller agrees.
            transition_to: return
          - name: address_is_wrong
            transition_only: true
            description: The caller corrects it.
            transition_to: ask
