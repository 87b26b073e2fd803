"""The protocol's keywords as the matchers take them: in bytes, and in lower case unless named."""

from richscan._grammar.keywords import EMBED, EMBED_END, IMAGE, KEYWORD

# `MEDIA:`, and the same without its colon.
MEDIA_KEYWORD, MEDIA_WORD = KEYWORD.lower().encode(), KEYWORD[:-1].lower().encode()
MEDIA_IN_CAPITALS = KEYWORD[:-1].encode()
KEYWORD_LENGTH = len(KEYWORD)

EMBED_OPENER, EMBED_CLOSER = EMBED.encode(), EMBED_END.encode()
EMBED_LENGTH, EMBED_CLOSER_LENGTH = len(EMBED), len(EMBED_END)
IMAGE_OPENER = IMAGE.encode()
