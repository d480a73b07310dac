# Braintrust's dataset exports. An `output` is the model's, and goes to extra.
version: 1
recognise:
  columns: [input, expected, _xact_id]
  others: [id, metadata, tags, output, origin, created, project_id, dataset_id, span_id,
    root_span_id, is_root, _pagination_key]
  none_of: [provenance]
key: id
input: cell(input)
task_input: value
expected: cell(expected)
categories: tags
metadata: from_json(metadata)
# These change while the case does not.
drop: [_xact_id, _pagination_key, created, project_id, dataset_id, span_id, root_span_id, is_root]
