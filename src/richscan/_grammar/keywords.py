"""The protocol's markers other than its tags. No other module spells them."""

KEYWORD = "MEDIA:"
EMBED, EMBED_END = "[embed", "[/embed]"
IMAGE = "!["
BOM = "\ufeff"
UTF8_BOM = BOM.encode()
# Invisible, and part of no marker: one that holds it is text.
JOINER = "\u2060"
