"""Numbers, English phrases and escaping, shared by messages, findings, documents and diffs."""
