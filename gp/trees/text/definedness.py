"""Keeps SymPy from cancelling a part that is not defined everywhere, as in sqrt(x)*sqrt(x)."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, NamedTuple

from primitives.sympy_forms import reciprocal

_NOT_REAL = "not a real number"


class DomainGuard:
    """Builds one expression from the leaves up, and tracks where each part is defined."""

    def __init__(self) -> None:
        self._conditions: dict[Any, frozenset[Hashable]] = {}
        self._unevaluated: set[Any] = set()

    def apply(self, form: Callable[..., Any], operands: list[Any]) -> Any:
        """`form(*operands)`, left unevaluated if SymPy's simplification would change its domain."""
        import sympy

        if self._unevaluated.isdisjoint(operands) or sympy.nan in operands:
            result = form(*operands)
            if result is sympy.nan or self._keeps_domain(result, form, operands):
                return result
        if form in (sympy.Mul, reciprocal):  # even to print these, SymPy may divide by a zero
            operands = [
                sympy.UnevaluatedExpr(each) if each == 0 or each.is_Piecewise else each
                for each in operands
            ]
        with sympy.evaluate(False):
            result = form(*operands)
        self._unevaluated.add(result)
        return result

    def _keeps_domain(self, result: Any, form: Callable[..., Any], operands: list[Any]) -> bool:
        before, after = frozenset().union(*map(self._domain, operands)), self._domain(result)
        # SymPy splits the root of max(0, x)*x in two, of which one is NaN where the whole is 0.
        roots = {each for each in after - before if isinstance(each, _NotNegative)}
        if _NOT_REAL in after or not roots <= {_not_negative(operands[0])}:
            return False
        return before <= after or form is reciprocal  # 1/(1/x) is 0 where x is

    def _domain(self, term: Any) -> frozenset[Hashable]:
        """The conditions under which all its parts are defined."""
        if (known := self._conditions.get(term)) is None:
            inner = map(self._domain, term.args)
            known = self._conditions[term] = frozenset(_own_conditions(term)).union(*inner)
        return known


def _own_conditions(term: Any) -> list[Hashable]:
    """Those of its root. A function whose domain is not known is its own condition."""
    import sympy

    if term in (sympy.zoo, sympy.I) or isinstance(term, sympy.AccumBounds):
        return [_NOT_REAL]
    if term.is_Pow and term.exp.is_Number:
        is_root = not (float(term.exp).is_integer() or term.base.is_number)
        roots: list[Hashable] = [_not_negative(term.base)] if is_root else []
        return [*roots, ("not zero", term.base)] if term.exp.is_negative else roots
    return [] if term.is_Atom or isinstance(term, _defined_everywhere()) else [term]


class _NotNegative(NamedTuple):
    """The condition that a product is not negative. Numeric factors count only by their sign."""

    factors: frozenset[Any]
    negated: bool


def _not_negative(term: Any) -> _NotNegative:
    factors = term.args if term.is_Mul else (term,)
    negatives = sum(bool(each.is_negative) for each in factors if each.is_number)
    return _NotNegative(
        frozenset(each for each in factors if not each.is_number), negatives % 2 == 1
    )


@cache
def _defined_everywhere() -> tuple[type, ...]:
    import sympy
    from sympy.codegen.cfunctions import expm1

    names = "Add Mul exp sin cos tan sinh cosh tanh atan asinh Abs Min Max floor ceiling sign erf"
    return (*(getattr(sympy, name) for name in names.split()), expm1)
