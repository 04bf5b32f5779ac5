"""How likely each built-in is to be wanted, going by how often people's own code has it."""

from gp.trees.symbols import Kind, Symbol

_WEIGHTS = {
    **dict.fromkeys(("map",), 6.0),
    **dict.fromkeys(("if", "+", "map_join", "len", "==", "<", "filter", "split"), 3.0),
    **dict.fromkeys(("-", "map_sum", "and", "or", "<=", "in", "take", "drop", "str", "at"), 2.0),
    **dict.fromkeys(("min_by", "max_by", "sorted_by", "while", "unique", "every"), 0.25),
    **dict.fromkeys(("startswith", "endswith", "neg", "fold"), 0.5),
    **dict.fromkeys(("enumerate", "enumerate_join", "enumerate_filter"), 0.9),
}


def weight(symbol: Symbol) -> float:
    """A function's relative chance of being drawn."""
    return _WEIGHTS.get(symbol.label, 1.0)


def cost(symbol: Symbol) -> int:
    """What a node adds to a program's size. A rare function or an arbitrary number counts twice."""
    return 2 if symbol.kind is Kind.CONSTANT or (symbol.takes and weight(symbol) < 1) else 1
