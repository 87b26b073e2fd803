"""From text to a reply: the draft, the ledger, and the extension or its twin."""
