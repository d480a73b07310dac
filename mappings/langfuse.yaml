# Dataset items, as Langfuse's web app exports them. Prefer JSON Lines: CSV cannot tell 42 from "42".
version: 1
recognise:
  columns: [input, expectedOutput]
  any_of: [datasetId, datasetName]
  others: [id, status, metadata, sourceTraceId, sourceObservationId, projectId, createdAt,
    updatedAt, validFrom, htmlSourcePath]
  none_of: [preferred_output]
where: status != 'ARCHIVED'
key: id
input: cell(input)
task_input: value
expected: cell(expectedOutput)
metadata: from_json(metadata)
# These describe the export, not the case.
drop: [status, projectId, datasetId, datasetName, createdAt, updatedAt, validFrom, htmlSourcePath]
