"""Small collections: a set of markup rules, and a stack of indentations."""

# One bit for each rule. A set is a value: these functions give a new one.
RuleSet = int
NO_RULES: RuleSet = 0


def rule_set(bits: object) -> RuleSet:
    """From the `int` that the grammar's compiler gives."""
    assert isinstance(bits, int)
    return bits


def only_rule(rule: int) -> RuleSet:
    return 1 << rule


def has_rule(rules: RuleSet, rule: int) -> bool:
    return rules >> rule & 1 == 1


def has_any_rule(rules: RuleSet) -> bool:
    return rules != 0


def with_rules(rules: RuleSet, others: RuleSet) -> RuleSet:
    return rules | others


def without_rules(rules: RuleSet, others: RuleSet) -> RuleSet:
    return rules & ~others


class Indents:
    """Room for 64 numbers below 256."""

    __slots__ = ("at",)

    def __init__(self) -> None:
        self.at = bytearray(64)
