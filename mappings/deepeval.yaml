# DeepEval's single-turn goldens. What the model did, and both contexts, go to extra.
version: 1
recognise:
  columns: [input]
  any_of: [actual_output, retrieval_context, additional_metadata, expected_tools,
    actualOutput, retrievalContext, additionalMetadata, expectedTools]
  others: [expected_output, expectedOutput, expectations, context, tools_called, toolsCalled, name,
    comments, source_file, sourceFile, custom_column_key_values, customColumnKeyValues]
  none_of: [preferred_output, datasetId, datasetName]
input: input
# The expected output itself, unless tools or expectations are set beside it.
expected: >-
  (from_json(expected_tools || expectedTools) || from_json(expectations))
  && compact({
    expected_output: not_null(expected_output, expectedOutput),
    expected_tools: from_json(expected_tools || expectedTools),
    expectations: from_json(expectations)})
  || not_null(expected_output, expectedOutput)
metadata: from_json(additional_metadata || additionalMetadata)
extra:
  # CSV and JSON Lines files join each context with `|`.
  context: split(from_json(context), '|')
  retrieval_context: split(from_json(retrieval_context || retrievalContext), '|')
  tools_called: from_json(tools_called || toolsCalled)
  custom_column_key_values: from_json(custom_column_key_values || customColumnKeyValues)
