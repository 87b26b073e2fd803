# The protocol's keywords in lower case. The matchers unroll over constants, so C needs these as it
# compiles, and they are checked against the grammar's instead.

from richscan._grammar import keywords

cdef extern from * nogil:
    """
    #define RS_MEDIA "media"
    #define RS_KEYWORD RS_MEDIA ":"
    #define RS_EMBED "[embed"
    #define RS_EMBED_END "[/embed]"
    #define RS_IMAGE "!["
    #define KEYWORD_LENGTH ((int)sizeof RS_KEYWORD - 1)
    #define EMBED_LENGTH ((int)sizeof RS_EMBED - 1)
    """
    const char *RS_MEDIA
    const char *RS_KEYWORD
    const char *RS_EMBED
    const char *RS_EMBED_END
    const char *RS_IMAGE
    const int KEYWORD_LENGTH, EMBED_LENGTH

if b"".join([RS_KEYWORD, RS_EMBED, RS_EMBED_END, RS_IMAGE]).decode() != "".join(
    [keywords.KEYWORD.lower(), keywords.EMBED, keywords.EMBED_END, keywords.IMAGE]
):
    raise ImportError("the extension was built for other keywords")
