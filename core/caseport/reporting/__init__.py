"""The report of a run, and its forms: a summary, a rejects file and a web page."""
