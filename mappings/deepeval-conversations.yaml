# DeepEval's multi-turn goldens. The assistant's turns are a recording, so only extra has them.
version: 1
recognise:
  columns: [scenario]
  any_of: [expected_outcome, expectedOutcome]
  others: [turns, user_description, userDescription, persona, context, name, comments, expectations,
    additional_metadata, additionalMetadata, custom_column_key_values, customColumnKeyValues]
  # Test plans have a scenario and an outcome too, but other columns beside them.
  exact: true
key: name
input:
  variables:
    scenario: scenario
    user_description: user_description || userDescription
    persona: from_json(persona)
    turns: "from_json(turns)[?role == 'user'].{role: role, content: content}"
expected: not_null(expected_outcome, expectedOutcome)
metadata: from_json(additional_metadata || additionalMetadata)
extra:
  turns: from_json(turns)
  context: split(from_json(context), '|')
  custom_column_key_values: from_json(custom_column_key_values || customColumnKeyValues)
