# Ragas samples under the older names. `answer` is the model's response, and goes to extra.
version: 1
recognise:
  columns: [question, contexts]
  any_of: [ground_truth, ground_truths]
  others: [answer]
input: question
expected: not_null(ground_truth, from_json(ground_truths))
extra:
  contexts: from_json(contexts)
