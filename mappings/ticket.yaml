# The default case for a support ticket. Copy this file, change it, and pass it as --mapping.
# A ticket has id, subject, question, answer, conversation, tags and status, all of them public.
version: 1
input: question
expected: answer
categories: tags
label: {const: needs_review}
relabel: true # An approval is for the text that was approved.
drop: rest
redact: true # To hide more: {patterns: {ACCOUNT: 'ACC-\d+'}}
