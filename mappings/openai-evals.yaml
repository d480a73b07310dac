# OpenAI Evals samples. A list in `ideal` means any one of its answers.
version: 1
recognise:
  columns: [ideal]
  any_of: [input, messages]
  # Samples whose input is text need no preset.
  every_row: from_json(input || messages)[0].role
# A final assistant message is a recording, and goes to extra.
input: >-
  [cell(input || messages), input || messages]
  | (!([0][0].role) && [1]
    || ([0] | ([-1].role != 'assistant' && @ || [:-1]) | (@ && {messages: @} || `null`)))
expected: cell(ideal)
extra:
  reply: "cell(input || messages)[-1] | (role == 'assistant' && @ || `null`)"
