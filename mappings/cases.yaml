# Whole cases, as `caseport preview --json` prints them.
version: 1
recognise:
  columns: [key, input, expected, categories, extra, provenance]
  others: [label, description]
key: key
input: input
input_name: question
expected: expected
categories: categories
label: label
description: description
metadata: extra
drop: [provenance]
