"""The names in a stored message that both its writer and its reader depend on."""

MARK, VERSION = "richscan", 1
DELIVERY = "openclawDelivery"
REJECTED = "richscanRejected"
OWN_TAGS = "richscanTags"
CANVASES = "richscanCanvases"
CAPTIONS = "richscanCaptions"
HIDDEN = "richscanHidden"
MARKUP = "richscanMarkup"
SILENCE = "richscanSilence"
TEXT_PARTS = ("text", "input_text", "output_text")
