"""The known file extensions. They tell where a path ends and what it probably is, no more.

Endings that are common in prose and host names (`com`, `org`, `ai`, `app`) are left out on purpose.
The extension packs each one into 64 bits, so none is longer than eight characters.
"""

from typing import Literal

MediaType = Literal["image", "audio", "video", "document"]

_FAMILIES: dict[str, MediaType] = {"image": "image", "audio": "audio", "video": "video"}
UNKNOWN_TYPE = "application/octet-stream"
_UNKNOWN = (None, None)
_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"

_EXTENSIONS_BY_MIME = {
    "image/png": "png",
    "image/apng": "apng",
    "image/jpeg": "jpg jpeg jfif",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/bmp": "bmp",
    "image/tiff": "tif tiff",
    "image/heic": "heic",
    "image/heif": "heif",
    "image/avif": "avif",
    "image/x-icon": "ico",
    "image/svg+xml": "svg",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg oga opus",
    "audio/wav": "wav",
    "audio/flac": "flac",
    "audio/mp4": "m4a",
    "audio/aac": "aac",
    "audio/amr": "amr",
    "audio/aiff": "aif aiff",
    "audio/x-caf": "caf",
    "audio/x-ms-wma": "wma",
    "video/mp4": "mp4 m4v",
    "video/quicktime": "mov",
    "video/webm": "webm",
    "video/x-matroska": "mkv",
    "video/x-msvideo": "avi",
    "video/mpeg": "mpg mpeg",
    "video/ogg": "ogv",
    "video/3gpp": "3gp",
    "video/x-flv": "flv",
    "video/x-ms-wmv": "wmv",
    "application/pdf": "pdf",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.ms-powerpoint": "ppt",
    f"{_OFFICE}.wordprocessingml.document": "docx",
    f"{_OFFICE}.spreadsheetml.sheet": "xlsx",
    f"{_OFFICE}.presentationml.presentation": "pptx",
    f"{_OPEN_DOCUMENT}.text": "odt",
    f"{_OPEN_DOCUMENT}.spreadsheet": "ods",
    f"{_OPEN_DOCUMENT}.presentation": "odp",
    "application/rtf": "rtf",
    "application/epub+zip": "epub",
    "text/plain": "txt log",
    "text/markdown": "md markdown",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "text/html": "html htm",
    "text/css": "css",
    "text/calendar": "ics",
    "text/vcard": "vcf",
    "text/vtt": "vtt",
    "application/x-subrip": "srt",
    "application/json": "json ipynb geojson",
    "application/jsonl": "jsonl ndjson",
    "application/xml": "xml gpx kml",
    "application/yaml": "yaml yml",
    "application/toml": "toml",
    "application/sql": "sql",
    "application/vnd.apache.parquet": "parquet",
    "application/vnd.sqlite3": "sqlite db",
    "text/javascript": "js mjs jsx",
    "text/x-python": "py",
    "text/x-shellscript": "sh",
    "text/x-source": "c h cpp hpp cs go java kt php ps1 rb rs swift ts tsx tex ini diff patch",
    "application/zip": "zip",
    "application/x-tar": "tar",
    "application/gzip": "gz tgz",
    "application/x-bzip2": "bz2",
    "application/x-xz": "xz",
    "application/zstd": "zst",
    "application/x-7z-compressed": "7z",
    "application/vnd.rar": "rar",
    "application/vnd.android.package-archive": "apk",
}


def media_type_of(mime: str) -> MediaType:
    return _FAMILIES.get(mime.partition("/")[0], "document")


# Each extension, in lower case and without its dot, gives a media type and a MIME type.
KNOWN = {
    extension: (media_type_of(mime), mime)
    for mime, extensions in _EXTENSIONS_BY_MIME.items()
    for extension in extensions.split()
}


def mimes(extensions: str) -> tuple[str, ...]:
    return tuple(KNOWN[extension][1] for extension in extensions.split())


PLAIN_TEXT = mimes("txt md csv tsv ics vcf")


def type_by_name(path: str) -> tuple[MediaType | None, str | None]:
    """The media type and the MIME type that the extension suggests."""
    _, dot, extension = path.rpartition(".")
    return KNOWN.get(extension.lower(), _UNKNOWN) if dot else _UNKNOWN
