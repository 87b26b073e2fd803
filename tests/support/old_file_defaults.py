"""The defaults of `FilePolicy` up to 0.3.0. A policy that was pickled then keeps them."""

from richscan import FilePolicy

OLD_FILE_DEFAULTS = {
    "max_image_bytes": 6 << 20,
    "max_audio_bytes": 16 << 20,
    "max_video_bytes": 16 << 20,
    "allowed_types": FilePolicy.DEFAULT_TYPES
    - {"text/calendar", "text/vcard", "application/epub+zip"},
}
