"""One function for each change: it checks permission, opens the transaction and writes the audit row."""
