# Chat fine-tuning files. A final assistant message is the answer; what precedes it is the input.
version: 1
recognise:
  columns: [messages]
  others: [tools, functions, parallel_tool_calls, id, case_id, metadata, source, split, language]
  # Beside a column such as `gold`, the final reply may be a recording.
  asks: true
  # These mark a log of a model's replies, or a ranking of them.
  none_of: [model, response, output, completion, chosen, rejected]
  every_row: from_json(messages)[0].role
input:
  variables:
    messages: "from_json(messages) | ([-1].role != 'assistant' && @ || [:-1])"
    tools: from_json(tools)
    functions: from_json(functions)
    parallel_tool_calls: {path: parallel_tool_calls}
# The content, or the whole message if it calls tools. A weight of 0 marks a reply as no example.
expected: >-
  from_json(messages)[-1] | (role == 'assistant' && weight != `0` || `null`)
  && ((tool_calls || function_call) && @ || content)
extra:
  rejected_reply: "from_json(messages)[-1] | (weight == `0` && @ || `null`)"
