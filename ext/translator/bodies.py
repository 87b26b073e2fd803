"""Rewrites the statements of one function, and finds the types of its local variables.

Little has to change. A character becomes its number, a constant its value, and `None` a null
pointer. A list of records becomes an `Array`. A call that gives a record is passed *room* for it,
which is a variable of the calling function.
"""

import ast
from typing import Any

from translator.source import OBJECT, Source, is_enum, type_named

# A Python object that the shared source imports is kept in a C variable with this prefix.
KEPT = "kept_"
_BUILT_IN_RESULTS = {"len": "int", "ord": "int", "chr": "Character", "bool": "bool"}


def code(text: str) -> ast.Name:
    """`ast.unparse` prints a name as it is, so a name can hold any of Cython's syntax."""
    return ast.Name(text)


class Body(ast.NodeTransformer):
    def __init__(self, source: Source, module: str, kept: set[str], has_gil: bool) -> None:
        self.source, self.constants = source, source.constants(module)
        self.kept, self.has_gil = kept, has_gil
        self.types: dict[str, str] = {}
        self.declarations: list[str] = []
        self.result = OBJECT
        # The variable whose record is made in the caller's room at once, which saves a copy.
        self.outgoing = ""
        self._outgoing_calls: set[ast.expr] = set()

    def text(self, node: ast.AST) -> str:
        return ast.unparse(self.visit(node))

    def type_of(self, node: ast.expr) -> str:
        """It has to be asked before `node` is rewritten."""
        source = self.source
        match node:
            case ast.Constant(str()) if not self.has_gil:
                return "Character"
            case ast.Constant(value):
                return type(value).__name__
            case ast.Name(name) if name in self.types:
                return self.types[name]
            case ast.Name(name) if name in self.constants:
                return self.type_of(ast.Constant(self.constants[name]))
            case ast.Name(name):
                return "int" if name == "NOWHERE" else source.variables.get(name, OBJECT)
            case ast.Attribute(ast.Name(name)) if name in source.enums:
                return name
            case ast.Attribute(owner, name):
                kind = self.type_of(owner)
                members = source.records.get(kind) or source.classes.get(kind, {})
                return members[name].type if name in members else OBJECT
            case ast.Subscript(items):
                return source.item_of(self.type_of(items)) or OBJECT
            case ast.Call(ast.Name("min" | "max"), [first, *_]):
                return self.type_of(first)
            case ast.Call(ast.Name(name)) if name in source.records or name in source.classes:
                return name
            case ast.Call(ast.Name(name)) if name in source.functions:
                return type_named(source.functions[name].returns)
            case ast.Call(ast.Name(name)):
                return _BUILT_IN_RESULTS.get(name, OBJECT)
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return "bool"
            case ast.BinOp(left, _, right):
                return "int" if "int" in (self.type_of(left), self.type_of(right)) else OBJECT
            case ast.UnaryOp(_, value) | ast.NamedExpr(_, value) | ast.IfExp(_, value):
                return self.type_of(value)
            case ast.BoolOp(_, values):
                kinds = set(map(self.type_of, values))
                return kinds.pop() if len(kinds) == 1 else OBJECT
        return OBJECT

    def _declare(self, target: ast.expr, kind: str) -> None:
        """As for mypy, the first assignment gives a variable its type."""
        if isinstance(target, ast.Name) and target.id not in self.types:
            self.types[target.id] = kind
            self.declarations.append(f"cdef {self.source.c_type(kind)}{target.id}")

    def _declare_from(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for one_target, one_value in zip(target.elts, value.elts, strict=True):
                self._declare_from(one_target, one_value)
            return
        self._declare(target, self.type_of(value))
        if isinstance(target, ast.Name) and target.id == self.outgoing:
            self._note_outgoing(value)

    def _room(self, record: str) -> str:
        name = f"room_{len(self.declarations)}"
        self.declarations.append(f"cdef {record} {name}")
        return f"&{name}"

    def _note_outgoing(self, value: ast.expr) -> None:
        """Find the calls whose result may become the value."""
        match value:
            case ast.IfExp(_, first, second) | ast.BoolOp(_, [first, second]):
                self._note_outgoing(first)
                self._note_outgoing(second)
            case ast.Call() if not self._uses_outgoing(value):
                self._outgoing_calls.add(value)

    def _uses_outgoing(self, node: ast.expr) -> bool:
        return any(isinstance(n, ast.Name) and n.id == self.outgoing for n in ast.walk(node))

    def _is_embedded(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Attribute):
            return False
        owner = self.type_of(node.value)
        members = self.source.records.get(owner) or self.source.classes.get(owner, {})
        return node.attr in members and members[node.attr].embedded

    def _condition(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BoolOp):
            return ast.BoolOp(node.op, [self._condition(value) for value in node.values])
        if isinstance(node, ast.NamedExpr):
            self._declare_from(node.target, node.value)
        kind, text = self.type_of(node), f"({self.text(node)})"
        if kind in self.source.records:
            return code(f"({text} != NULL)")
        if self.source.item_of(kind):
            return code(f"({text}.count != 0)")
        return code(f"({text} != 0)" if kind == "int" else text)

    def _characters(self, node: ast.expr) -> ast.expr:
        """Where strings are Python's, a literal that meets a character is still a character."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return ast.Constant(ord(node.value))
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if self.has_gil:
            return node
        return code("NULL") if node.value is None else self._characters(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self.types:
            return node
        if node.id in self.constants:
            value = self.constants[node.id]
            return code(f"({value})") if type(value) is int else self.visit(ast.Constant(value))
        return code(KEPT + node.id) if node.id in self.kept else node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if isinstance(node.value, ast.Name) and is_enum(owner := self.constants.get(node.value.id)):
            return ast.Constant(int(getattr(owner, node.attr)))
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        if item := self.source.item_of(self.type_of(node.value)):
            return code(f"(<{item} *>{self.text(node.value)}.items + ({self.text(node.slice)}))")
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> Any:
        if isinstance(node.left, ast.NamedExpr):
            self._declare_from(node.left.target, node.left.value)
        kind, right = self.type_of(node.left), node.comparators[0]
        if kind in self.source.records:
            operator = "==" if isinstance(node.ops[0], ast.Is) else "!="
            return code(f"(({self.text(node.left)}) {operator} NULL)")
        if kind == "Character" and isinstance(right, ast.Constant):
            numbers: list[ast.expr] = [ast.Constant(ord(each)) for each in str(right.value)]
            is_choice = isinstance(node.ops[0], ast.In | ast.NotIn)
            node.comparators[0] = ast.Tuple(numbers) if is_choice else numbers[0]
        return self.generic_visit(node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return ast.UnaryOp(node.op, self._condition(node.operand))
        return self.generic_visit(node)

    def visit_If(self, node: ast.If | ast.While | ast.IfExp) -> Any:
        node.test = self._condition(node.test)
        return self.generic_visit(node)

    visit_While = visit_IfExp = visit_If

    def visit_Call(self, node: ast.Call, room: str | None = None) -> Any:
        match node:
            case ast.Call(ast.Name("ord" | "chr"), [value]):
                return code(f"(<uint32_t>({self.text(value)}))")
            case ast.Call(ast.Name("bool"), [value]):
                return code(f"(not not ({ast.unparse(self._condition(value))}))")
            case ast.Call(ast.Name("len"), [items]) if self.source.item_of(self.type_of(items)):
                return code(f"{self.text(items)}.count")
            case ast.Call(ast.Attribute(items, method)) if self.source.item_of(self.type_of(items)):
                size = f"sizeof({self.source.item_of(self.type_of(items))})"
                array = ", ".join(map(self.text, (items, *node.args)))
                calls = {"append": f"append({array}, 1, {size})", "clear": f"release({array})"}
                return code({**calls, "insert": f"insert({array}, {size})"}[method])
            case ast.Call(ast.Name(name)) if (record := self.type_of(node)) in self.source.records:
                function = f"new_{name}" if name == record else name
                room = "room" if node in self._outgoing_calls else room
                arguments = [room or self._room(record), *map(self.text, node.args)]
                return code(f"{function}({', '.join(arguments)})")
        return self.generic_visit(node)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        self._declare_from(node.target, node.value)
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        assert node.value is not None
        self._declare(node.target, type_named(node.annotation))
        return self.visit(ast.Assign([node.target], node.value, lineno=node.lineno))

    def visit_Assign(self, node: ast.Assign) -> Any:
        for target in node.targets:
            self._declare_from(target, node.value)
        target = node.targets[0]
        if self._is_embedded(target) and isinstance(node.value, ast.Call):
            return ast.Expr(self.visit_Call(node.value, room=self.text(target)))
        if isinstance(target, ast.Subscript) and self.type_of(target) in self.source.records:
            return ast.Expr(code(f"{self.text(target)}[0] = {self.text(node.value)}[0]"))
        return self.generic_visit(node)

    def visit_Delete(self, node: ast.Delete) -> Any:
        match node.targets[0]:
            case ast.Subscript(items, ast.Slice(start, end)):
                item = self.source.item_of(self.type_of(items))
                if item and start and not end:
                    return ast.Expr(code(f"{self.text(items)}.count = {self.text(start)}"))
                if item and end and not start:
                    arguments = f"{self.text(items)}, {self.text(end)}, sizeof({item})"
                    return ast.Expr(code(f"drop_front({arguments})"))
        return self.generic_visit(node)

    def visit_For(self, node: ast.For) -> Any:
        if self.source.item_of(self.type_of(node.iter)):
            index, items = f"index_{len(self.declarations)}", ast.unparse(node.iter)
            first = ast.parse(f"{ast.unparse(node.target)} = {items}[{index}]").body
            node.target, node.body = code(index), first + node.body
            node.iter = ast.parse(f"range(len({items}))", mode="eval").body
        counts = ast.unparse(node.iter).startswith("range(")
        self._declare(node.target, "int" if counts else OBJECT)
        return self.generic_visit(node)

    def visit_Return(self, node: ast.Return) -> Any:
        if self.result in self.source.records and node.value:
            return ast.Return(self._returned(node.value))
        return self.generic_visit(node)

    def _returned(self, node: ast.expr) -> Any:
        """A record leaves in the room that the caller has passed."""
        if isinstance(node, ast.IfExp):
            test = self._condition(node.test)
            return ast.IfExp(test, self._returned(node.body), self._returned(node.orelse))
        if isinstance(node, ast.Call) and not self._uses_outgoing(node):
            return self.visit_Call(node, room="room")
        if isinstance(node, ast.Constant):
            return code("NULL")
        return code(f"copy_{self.result}(room, {self.text(node)})")
