# Ragas samples. `response` and the retrieved contexts are a recording, and go to extra.
version: 1
recognise:
  columns: [user_input]
  any_of: [reference, reference_contexts, reference_context_ids, reference_tool_calls,
    reference_topics, rubrics, retrieved_contexts, synthesizer_name]
  others: [response, multi_responses, retrieved_context_ids, persona_name, query_style,
    query_length]
# Of a conversation, only the human's messages.
input: "cell(user_input) | ([0].type && {messages: [?type == 'human']} || @)"
input_name: user_input
# The reference itself, unless other references or rubrics are set beside it.
expected: >-
  [reference, compact({
    reference_contexts: from_json(reference_contexts),
    reference_context_ids: from_json(reference_context_ids),
    reference_tool_calls: from_json(reference_tool_calls),
    reference_topics: from_json(reference_topics),
    rubrics: from_json(rubrics)})]
  | ([1] && merge(compact({reference: [0]}), [1]) || [0])
categories: {path: synthesizer_name}
extra:
  conversation: "cell(user_input)[?type] || `null`"
  multi_responses: from_json(multi_responses)
  retrieved_contexts: from_json(retrieved_contexts)
  retrieved_context_ids: from_json(retrieved_context_ids)
