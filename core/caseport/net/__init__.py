"""The one HTTP layer, with its retries and its throttle."""

LOOPBACK = ("localhost", "127.0.0.1", "::1")
