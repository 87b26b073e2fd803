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
ASSISTANT_ROLES = ("assistant", "model")
SHAREGPT_ROLES = ("gpt", "chatgpt", "assistant", "model", "bard", "bing")
TEXT_PARTS = ("text", "input_text", "output_text")
# In the header of a conversation that was copied out of OpenClaw's database: what the tables add.
SESSION = "richscanSession"
