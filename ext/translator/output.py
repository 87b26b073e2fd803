"""Writes the shared source as Cython: its structs, then each module's variables and functions."""

import ast
from collections.abc import Iterator
from textwrap import indent

from translator.bodies import KEPT, Body
from translator.source import OBJECT, PRIMITIVES, SHARED, Member, Source, is_enum, type_named

# A function with at most this many statements is offered to the C compiler for inlining.
_SHORT = 8
# `_native.pyx` has what these modules define.
_NATIVE_MODULES = (*SHARED, PRIMITIVES, "richscan._core.draft")
_OF_THE_DRAFT = "Draft, Marks as DraftMarks, drop_last_break"
# The primitives that own memory, and what frees it.
_RELEASES = {"Store": "release_store", "Delimiters": "release_delimiters"}


def translate(source: Source) -> str:
    return "\n".join(Translation(source).parts()) + "\n"


def _indented(lines: list[str] | str) -> str:
    return indent(lines if isinstance(lines, str) else "\n".join(lines), "    ")


class Translation:
    def __init__(self, source: Source) -> None:
        self.source = source
        # The Python objects that the shared source imports, by name, and their modules.
        self.imports: dict[str, str] = {}
        self.written_records: set[str] = set()

    def parts(self) -> Iterator[str]:
        source = self.source
        nodes = [(module, node) for module in source.shared for node in source.tree(module).body]
        yield "# Made by `ext/translator` from `_core/scan/` and `_core/reply/`. Do not edit."
        yield f"from richscan._core.native_draft cimport {_OF_THE_DRAFT}"
        for module, node in nodes:
            yield from self._declarations(module, node)
        for name in source.records:
            yield from self._record(name)
        for module, node in nodes:
            if isinstance(node, ast.Assign):
                yield from self._variables(module, node)
        for module, node in nodes:
            if isinstance(node, ast.ClassDef) and node.name in source.classes:
                yield self._class(module, node)
        for module, node in nodes:
            if isinstance(node, ast.FunctionDef):
                yield f"\n# {module}\n{self._function(module, node)}"

    def _body(self, module: str, has_gil: bool = True) -> Body:
        return Body(self.source, module, set(self.imports), has_gil)

    def _declarations(self, module: str, node: ast.stmt) -> Iterator[str]:
        """Imports, enums for the hand-written Cython to use, and the fields of classes."""
        constants = self.source.constants(module)
        if isinstance(node, ast.Import):
            yield ast.unparse(node)
        elif isinstance(node, ast.ImportFrom) and node.module:
            if node.module.startswith(_NATIVE_MODULES) or node.module in ("dataclasses", "enum"):
                return
            for name in sorted({alias.name for alias in node.names} - set(constants)):
                if name not in self.imports:
                    yield f"from {node.module} import {name}\ncdef object {KEPT}{name} = {name}"
                if self.imports.setdefault(name, node.module) != node.module:
                    raise SyntaxError(f"{module} imports a second {name}")
        elif isinstance(node, ast.ClassDef) and is_enum(members := constants.get(node.name)):
            values = [f"{node.name}_{member.name} = {member.value}" for member in members or ()]
            yield f"cdef enum:\n{_indented(values)}"
        elif isinstance(node, ast.ClassDef) and node.name in self.source.classes:
            self._find_fields(module, node)

    def _find_fields(self, module: str, node: ast.ClassDef) -> None:
        """A class has the fields that its `__init__` assigns."""
        start = next(
            f for f in node.body if isinstance(f, ast.FunctionDef) and f.name == "__init__"
        )
        body, fields = self._body(module), self.source.classes[node.name]
        body.types = {each.arg: type_named(each.annotation) for each in start.args.args}
        for statement in start.body:
            if isinstance(statement, ast.Assign):
                targets, kind = statement.targets, body.type_of(statement.value)
            elif isinstance(statement, ast.AnnAssign):
                targets, kind = [statement.target], type_named(statement.annotation)
            else:
                continue
            for target in targets:
                if isinstance(target, ast.Attribute):
                    fields[target.attr] = Member(kind, embedded=kind in self.source.records)

    def _field(self, name: str, member: Member) -> str:
        """What is embedded is an array of one, which C passes on as a pointer."""
        c_type = "int " if member.is_small else self.source.c_type(member.type)
        return f"{c_type.rstrip('*')}{name}[1]" if member.embedded else c_type + name

    def _record(self, name: str) -> Iterator[str]:
        """A struct after those that it holds, with functions that make and copy one."""
        if name not in self.source.records or name in self.written_records:
            return
        self.written_records.add(name)
        members = self.source.records[name]
        if self.source.is_shared(name):
            for member in members.values():
                yield from self._record(member.type)
            yield f"\ncdef struct {name}:\n{_indented([self._field(*m) for m in members.items()])}"
            given = {key: m for key, m in members.items() if not (m.default or m.embedded)}
            parameters = "".join(f", {self._field(*item)}" for item in given.items())
            lines = [f"memset(room, 0, sizeof({name}))", *(f"room.{key} = {key}" for key in given)]
            yield f"cdef inline {name} *new_{name}({name} *room{parameters}) noexcept nogil:"
            yield _indented([*lines, *self._defaults("room", name), "return room"])
        yield f"cdef inline {name} *copy_{name}({name} *room, {name} *other) noexcept nogil:"
        lines = ["if other == NULL or other == room:", "    return other", "room[0] = other[0]"]
        yield _indented([*lines, "return room"])

    def _defaults(self, path: str, record: str) -> Iterator[str]:
        """Assign the defaults that are not all zeros."""
        body = self._body(self.source.homes[record], has_gil=False)
        for name, member in self.source.records[record].items():
            if member.embedded and member.type in self.source.records:
                yield from self._defaults(f"{path}.{name}", member.type)
            elif member.default and (value := body.text(member.default)) not in _ZEROS:
                yield f"{path}.{name} = {value}"

    def _releases(self, path: str, members: dict[str, Member]) -> Iterator[str]:
        for name, member in members.items():
            if member.embedded and (self.source.item_of(member.type) or member.type in _RELEASES):
                yield f"{_RELEASES.get(member.type, 'release')}({path}.{name})"
            elif member.embedded:
                yield from self._releases(f"{path}.{name}", self.source.records[member.type])

    def _variables(self, module: str, node: ast.Assign) -> Iterator[str]:
        """A module's variables that are no constants: sets of characters, and Python's objects."""
        pairs = [(node.targets[0], node.value)]
        if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple):
            pairs = list(zip(node.targets[0].elts, node.value.elts, strict=True))
        for target, value in pairs:
            if (name := ast.unparse(target)) not in self.source.constants(module):
                body = self._body(module)
                self.source.claim(name, module)
                self.source.variables[name] = kind = body.type_of(value)
                yield f"cdef {self.source.c_type(kind)}{name} = {body.text(value)}"

    def _class(self, module: str, node: ast.ClassDef) -> str:
        fields, parts = self.source.classes[node.name], ["cdef bint initialized"]
        for name, member in fields.items():
            is_visible = not (name.startswith("_") or member.embedded)
            parts.append(f"cdef {'readonly ' * is_visible}{self._field(name, member)}")
        parts += ["def __dealloc__(self):", _indented(list(self._releases("self", fields)))]
        methods = (each for each in node.body if isinstance(each, ast.FunctionDef))
        parts += [self._function(module, method, node.name) for method in methods]
        return f"\ncdef class {node.name}:\n{_indented([repr(ast.get_docstring(node)), *parts])}"

    def _function(self, module: str, node: ast.FunctionDef, owner: str | None = None) -> str:
        """Python can call what the backends export, and a class's public methods. The rest is C."""
        source, result = self.source, type_named(node.returns)
        given = [*node.args.args, *node.args.kwonlyargs]
        types = {each.arg: type_named(each.annotation) for each in given}
        types |= {"self": owner} if owner else {}
        is_public = owner is not None and (node.name == "__init__" or node.name[0] != "_")
        is_python = is_public or (owner is None and node.name in source.exported)
        if is_python:  # What a caller passes is checked by the rules, in their own words.
            types |= {name: OBJECT for name, kind in types.items() if kind in ("int", "bool")}
        has_gil = (
            is_python
            or not all(kind == "None" or source.is_in_c(kind) for kind in (*types.values(), result))
            or any(isinstance(each, ast.Raise | ast.With) for each in ast.walk(node))
        )
        size = sum(isinstance(each, ast.stmt) for each in ast.walk(node))
        body, documentation = self._body(module, has_gil), ast.get_docstring(node)
        body.types, body.result = dict(types), result
        body.outgoing = _most_returned(node) if result in source.records else ""
        statements = [body.text(each) for each in node.body[documentation is not None :]]
        if not is_python:
            head = self._c_head(node.name, types, result, has_gil, size <= _SHORT or bool(owner))
            head = "@cython.final\n" * bool(owner) + head
            return f"{head}\n{_indented(body.declarations + statements)}"
        checks = [*_guards(node.name, types, source)]
        statements += ["self.initialized = True"] * (node.name == "__init__")
        lines = [repr(documentation)] * bool(documentation) + body.declarations + checks
        return f"{self._python_head(node, types, body)}\n{_indented(lines + statements)}"

    def _c_head(
        self, name: str, types: dict[str, str], result: str, gil: bool, inline: bool
    ) -> str:
        parameters = [self.source.c_type(kind) + each for each, kind in types.items()]
        if result in self.source.records:
            parameters.insert(0, f"{result} *room")
        c_type = "void " if result == "None" and not gil else self.source.c_type(result)
        errors = " noexcept nogil" if not gil else " except? -1" * self.source.is_in_c(result)
        return f"cdef {'inline ' * inline}{c_type}{name}({', '.join(parameters)}){errors}:"

    def _python_head(self, node: ast.FunctionDef, types: dict[str, str], body: Body) -> str:
        """Annotations stay for `help`, apart from the types that C has to know."""
        for each in (*node.args.args, *node.args.kwonlyargs):
            c_type = self.source.c_type(types[each.arg])
            if each.arg != "self" and c_type != "object ":
                may_be_none = ast.unparse(each.annotation or each).endswith("| None")
                is_checked = not (may_be_none or self.source.is_in_c(types[each.arg]))
                each.arg, each.annotation = c_type + each.arg + " not None" * is_checked, None
        decorators = [f"@{ast.unparse(each)}\n" for each in node.decorator_list]
        # Without the GIL, threads take turns at an object's methods.
        if next(iter(types.values())) in self.source.classes and node.name != "__init__":
            decorators.append("@cython.critical_section\n")
        returns = ast.unparse(node.returns) if node.returns else "None"
        return f"{''.join(decorators)}def {node.name}({ast.unparse(node.args)}) -> {returns}:"


_ZEROS = ("0", "False", "NO_RULES")


def _most_returned(function: ast.FunctionDef) -> str:
    """The name of a variable, or an empty string if none is returned."""
    values = [each.value for each in ast.walk(function) if isinstance(each, ast.Return)]
    values += [
        v for each in values if isinstance(each, ast.IfExp) for v in (each.body, each.orelse)
    ]
    names = [each.id for each in values if isinstance(each, ast.Name)]
    return max(names, key=names.count, default="")


def _guards(function: str, types: dict[str, str], source: Source) -> Iterator[str]:
    """In C, an object whose `__init__` has run twice, or not at all, would be unsafe to use."""
    for name, kind in types.items():
        if name == "self" and function == "__init__":
            yield f"if self.initialized:\n    raise RuntimeError('a {kind} is set up only once')"
        elif kind in source.classes:
            yield f"if not {name}.initialized:\n    raise RuntimeError('the {kind} is not set up')"
