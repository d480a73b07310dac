# promptfoo's tests, configs and sheets. Each arrives here as one row for each test, with its
# defaults applied and its lists expanded, and with the answer in `__expected`: the value of a sole
# `equals`, or else all the assertions. Variables that hold the answer are in `answer_vars`.
version: 1
recognise:
  columns: [vars, __expected]
  others: [assert, answer_vars, description, metadata, options, threshold, provider, providers,
    prompts, providerOutput]
input: vars
task_input: value
expected: __expected
description: description
metadata: metadata
drop: [__expected]
