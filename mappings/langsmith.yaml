# LangSmith's dataset exports. A CSV file's input_*, output_* and metadata_* columns arrive here
# as the objects inputs, outputs and metadata.
version: 1
recognise:
  columns: [inputs, outputs]
  others: [id, metadata, dataset_id, created_at, modified_at]
  # A run has inputs and outputs too, but its outputs are the model's.
  exact: true
  every_row: type(inputs) == 'object'
key: id
input: cell(inputs)
task_input: value
expected: cell(outputs) || `null`
metadata: from_json(metadata)
drop: [dataset_id, created_at, modified_at]
