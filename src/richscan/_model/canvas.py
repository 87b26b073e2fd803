"""A canvas and its stored block."""

from copy import deepcopy
from dataclasses import field, replace
from typing import Any, Self

from richscan._model.frozen import frozen
from richscan._model.payload import Result

_FIXED = {"kind": "canvas", "surface": "assistant_message", "render": "url"}
_OPTIONAL: dict[str, tuple[type, ...]] = {
    "viewId": (str,),
    "title": (str,),
    "preferredHeight": (int, float),
}


@frozen
class Canvas(Result):
    """A web page to show in a frame beside the message. A model asks for it with `[embed ... /]`.

    Attributes:
        url: The address to load into the frame.
        view_id: The embed's `ref`: the name under which the model saved the page.
        title: The embed's `title`. It is not escaped.
        preferred_height: The frame's height in pixels.
    """

    url: str
    view_id: str | None = None
    title: str | None = None
    preferred_height: int | None = None
    # The block as it was read, if it held more than the fields say.
    _stored: dict[str, Any] | None = field(default=None, hash=False)

    def to_dict(self) -> dict[str, Any]:
        """The block to store in a message's content."""
        keys = ("viewId", "url", "title", "preferredHeight")
        fields = dict(zip(keys, self._preview_values(), strict=True))
        present = {key: value for key, value in fields.items() if value is not None}
        if self._stored is None:
            return {"type": "canvas", "preview": _FIXED | present}
        block, stored = deepcopy(self._stored), Canvas._read(self._stored)
        # A field that `dataclasses.replace` has changed wins over the block.
        for key, was in zip(fields, stored._preview_values(), strict=True):
            if fields[key] != was:
                block["preview"][key] = fields[key]
        return block

    def _preview_values(self) -> tuple[object, ...]:
        return self.view_id, self.url, self.title, self.preferred_height

    @classmethod
    def from_dict(cls, block: dict[str, Any]) -> Self:
        """Read a stored canvas, or raise `ValueError`. No policy checks its URL.

        Args:
            block: A dict as `to_dict` gives it. Keys that richscan does not know are kept.
        """
        canvas = cls._read(block)
        return canvas if canvas.to_dict() == block else replace(canvas, _stored=deepcopy(block))

    @classmethod
    def _read(cls, block: dict[str, Any]) -> Self:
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
        return cls(url, preview.get("viewId"), preview.get("title"), height)

    @classmethod
    def _dict_types(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_dict(cls, fields: dict[str, Any]) -> Self:
        return cls.from_dict(fields)
