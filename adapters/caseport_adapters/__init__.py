"""The adapters that ship with caseport. Each is loaded through its entry point."""
