"""What the shared source declares: its records, classes, functions and constants, with their types.

A type is the text of its annotation, without `| None`. Nothing of richscan is imported, since its
dependencies are not there when it is built.
"""

import ast
import enum
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

SHARED = ("richscan._core.scan.", "richscan._core.reply.")
# Their twins are written in Cython, so only their signatures are read.
PRIMITIVES = "richscan._core.primitives."
# The extension has the names that this module imports.
_INTERFACE = "richscan._core.twin.__init__"

OBJECT = "object"
# The types that are passed by value.
_VALUES = {
    "int": "int64_t",
    "bool": "bint",
    "Character": "uint32_t",
    "bytes": "const char *",
    "Characters": "Characters",
    "RuleSet": "RuleSet",
}
# The Python objects whose class Cython knows, and so uses quickly.
_BUILT_IN = ("str", "list", "tuple", "dict")
_DRAFT_CLASSES = {"Draft": "Draft", "Marks": "DraftMarks"}
_ENUM_NAMES = {"IntEnum": enum.IntEnum, "IntFlag": enum.IntFlag, "auto": enum.auto}


@dataclass
class Member:
    """A record's field. One that is `embedded` is a record or a list that lies inside its owner."""

    type: str
    default: ast.expr | None = None
    embedded: bool = False
    is_small: bool = False


@dataclass
class Source:
    folder: Path
    # The dataclasses and the primitives' classes become C structs, and other classes `cdef` ones.
    records: dict[str, dict[str, Member]] = field(default_factory=dict)
    classes: dict[str, dict[str, Member]] = field(default_factory=dict)
    functions: dict[str, ast.FunctionDef] = field(default_factory=dict)
    enums: set[str] = field(default_factory=set)
    # The types of the modules' variables, and the module that defines each name.
    variables: dict[str, str] = field(default_factory=dict)
    homes: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.shared = [module for package in SHARED for module in self._modules_in(package)]
        for module in (*self._modules_in(PRIMITIVES), *self.shared):
            constants = self.constants(module)
            self.enums |= {name for name, value in constants.items() if is_enum(value)}
            for node in self.tree(module).body:
                self._declare(node, module)
        imports = (node for node in self.tree(_INTERFACE).body if isinstance(node, ast.ImportFrom))
        self.exported = {alias.name for node in imports for alias in node.names}

    def tree(self, module: str) -> ast.Module:
        return _parse(self.folder.joinpath(*module.split(".")).with_suffix(".py"))

    def constants(self, module: str) -> dict[str, Any]:
        """The numbers, strings and enums that a module can name. They are put in as literals."""
        return _constants(self.folder, module)

    def is_shared(self, name: str) -> bool:
        return self.homes[name].startswith(SHARED)

    def item_of(self, kind: str) -> str | None:
        """The record that a list holds. Such a list is a C array."""
        item = kind.removeprefix("list[").removesuffix("]")
        return item if item != kind and item in self.records else None

    def is_in_c(self, kind: str) -> bool:
        is_pointer = kind in self.records or self.item_of(kind) is not None
        return is_pointer or kind in _VALUES or kind in self.enums

    def c_type(self, kind: str) -> str:
        if kind in self.records or self.item_of(kind):
            return "Array *" if self.item_of(kind) else f"{kind} *"
        if kind in self.enums:
            return "int "
        plain = kind.partition("[")[0]
        known = plain if plain in _BUILT_IN or plain in self.classes else OBJECT
        return f"{_VALUES.get(kind) or _DRAFT_CLASSES.get(kind, known)} "

    def _modules_in(self, package: str) -> list[str]:
        files = sorted(self.folder.joinpath(*package.split(".")).glob("[!_]*.py"))
        return [package + file.stem for file in files]

    def _declare(self, node: ast.stmt, module: str) -> None:
        is_shared = module.startswith(SHARED)
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            if not is_shared and node.name.startswith("_"):
                return
            self.claim(node.name, module)
        if isinstance(node, ast.FunctionDef):
            self.functions[node.name] = node
        elif isinstance(node, ast.ClassDef) and node.name not in self.enums:
            if is_shared and not node.decorator_list:
                self.classes[node.name] = {}
            else:
                fields = (each for each in node.body if isinstance(each, ast.AnnAssign))
                self.records[node.name] = {ast.unparse(f.target): _member(f) for f in fields}
        elif isinstance(node, ast.AnnAssign) and not is_shared:
            self.variables[ast.unparse(node.target)] = type_named(node.annotation)

    def claim(self, name: str, module: str) -> None:
        """All modules become one, so even a private name may be used only once."""
        if self.homes.setdefault(name, module) != module:
            raise SyntaxError(f"{module} and {self.homes[name]} both define {name}")


def is_enum(value: object) -> bool:
    return isinstance(value, enum.EnumType) and bool(value.__members__)


def type_named(annotation: ast.expr | None) -> str:
    written = ast.unparse(annotation).strip("'").removesuffix(" | None") if annotation else OBJECT
    if written.startswith("ClassVar["):
        return written.removeprefix("ClassVar[").removesuffix("]")
    return OBJECT if " | " in written else written


def _member(node: ast.AnnAssign) -> Member:
    if isinstance(node.value, ast.Call):  # `dataclasses.field`
        return Member(type_named(node.annotation), embedded=True)
    if type_named(node.annotation) == "SmallInt":
        return Member("int", node.value, is_small=True)
    return Member(type_named(node.annotation), node.value)


@cache
def _parse(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes(), path)


@cache
def _constants(folder: Path, module: str) -> dict[str, Any]:
    """Run the module's enums and assignments, apart from those that need anything else."""
    if not module.startswith((*SHARED, "richscan._grammar.")):
        return {}
    names: dict[str, Any] = dict(_ENUM_NAMES)
    for node in _parse(folder.joinpath(*module.split(".")).with_suffix(".py")).body:
        if isinstance(node, ast.ImportFrom):
            known = _constants(folder, node.module or "")
            names |= {alias.name: known[alias.name] for alias in node.names if alias.name in known}
        elif isinstance(node, ast.Assign) or (isinstance(node, ast.ClassDef) and node.bases):
            with suppress(NameError):
                exec(ast.unparse(node), names)
    return {n: v for n, v in names.items() if is_enum(v) or (n.isupper() and _is_literal(v))}


def _is_literal(value: object) -> bool:
    return type(value) in (int, str, bytes)
