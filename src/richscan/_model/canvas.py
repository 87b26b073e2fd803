"""A canvas and its stored block."""

from typing import Any, Self

from richscan._model.passwords import Masked

_FIXED = {"kind": "canvas", "surface": "assistant_message", "render": "url"}
_OPTIONAL: dict[str, tuple[type, ...]] = {
    "viewId": (str,),
    "title": (str,),
    "preferredHeight": (int, float),
}


class Canvas(Masked):
    """A page to show beside the message, on the web."""

    # `_stored` is the block as it was read, if it held more than the fields say.
    __slots__ = ("url", "view_id", "title", "preferred_height", "_stored")
    url: str
    view_id: str | None
    title: str | None
    preferred_height: int | None
    _stored: dict[str, Any] | None

    def __init__(
        self,
        url: str,
        view_id: str | None = None,
        title: str | None = None,
        preferred_height: int | None = None,
    ) -> None:
        self._fill(url, view_id, title, preferred_height, None)

    def __hash__(self) -> int:
        return hash((self.url, self.view_id, self.title, self.preferred_height))

    def to_dict(self) -> dict[str, Any]:
        """The block to store in a message's content."""
        if self._stored is not None:
            return copy_block(self._stored)
        fields = {
            "viewId": self.view_id,
            "url": self.url,
            "title": self.title,
            "preferredHeight": self.preferred_height,
        }
        present = {key: value for key, value in fields.items() if value is not None}
        return {"type": "canvas", "preview": _FIXED | present}

    @classmethod
    def from_dict(cls, block: dict[str, Any]) -> Self:
        """Read a stored block; raise `ValueError` if it is none. The URL is not judged."""
        if not isinstance(block, dict):
            raise TypeError(f"a canvas block is a dict, not {type(block).__name__}")
        preview = block.get("preview")
        if block.get("type") != "canvas" or not isinstance(preview, dict):
            raise ValueError('a canvas block needs "type": "canvas" and a "preview" object')
        for key, expected in _FIXED.items():
            if preview.get(key) != expected:
                raise ValueError(f'a canvas preview needs "{key}": "{expected}"')
        url = preview.get("url")
        if not url or not isinstance(url, str):
            raise ValueError('a canvas preview needs a "url"')
        for key, types in _OPTIONAL.items():
            if preview.get(key) is not None and type(preview[key]) not in types:
                raise ValueError(f'a canvas preview\'s "{key}" must be {types[0].__name__}')
        height = preview.get("preferredHeight")
        try:
            height = None if height is None else int(height)
        except (OverflowError, ValueError):
            raise ValueError('a canvas preview\'s "preferredHeight" must be finite') from None
        canvas = cls(url, preview.get("viewId"), preview.get("title"), height)
        return canvas if canvas.to_dict() == block else canvas._replace(_stored=copy_block(block))

    @classmethod
    def _dict_types(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_dict(cls, fields: dict[str, Any]) -> Self:
        return cls.from_dict(fields)


def copy_block(block: dict[str, Any]) -> dict[str, Any]:
    from copy import deepcopy

    return deepcopy(block)
