# Inspect samples. `setup`, `files` and `sandbox` go to extra as they are; nothing is run or opened.
version: 1
recognise:
  columns: [input, target]
  others: [id, choices, metadata, description, sandbox, files, setup]
  # Many files have a `target`, so it takes a file with no other column.
  exact: true
key: id
# With choices, the target is a letter, so they belong to the input in their order.
input: >-
  input && from_json(choices) && {
    input: cell(input)[0].role && cell(input) || input,
    choices: from_json(choices) | split(@, contains(@, ',') && ',' || ' ')}
  || (cell(input) | [0].role && {messages: @}) || input
input_name: input
expected: "[target] | [?@ != '' && @ != `[]`] | [0]"
description: description
metadata: from_json(metadata)
