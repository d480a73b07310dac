# OpenAI Evals samples. A list in `ideal` means any one of its answers.
version: 1
recognise:
  columns: [ideal]
  any_of: [input, messages]
  # Samples whose input is text need no preset.
  every_row: (input || messages)[0].role
input: "cell(input || messages) | ([0].role && {messages: @} || @)"
expected: cell(ideal)
