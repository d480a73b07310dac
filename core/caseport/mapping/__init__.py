"""From a source's rows to cases.

`spec` is what a user asks for, `load` finds it, `columns` completes it against the source's
columns, `select` reads one value from a row, and `mapper` makes the case.
"""
