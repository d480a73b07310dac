# A support ticket as chat messages: the public conversation up to the answer, without bots.
version: 1
input:
  variables:
    messages: conversation
expected: answer
categories: tags
label: {const: needs_review}
relabel: true
drop: rest
redact: true
