# Preference fine-tuning files. The preferred reply is the answer; the other goes to extra.
version: 1
recognise:
  columns: [input, preferred_output, non_preferred_output]
input: cell(input)
expected: >-
  cell(preferred_output) | (length(@) == `1` && !([0].tool_calls) && [0].content || @)
