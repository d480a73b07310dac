# Map by the usual column names alone. Use it for a file that is wrongly taken for a preset's.
version: 1
