"""Earley's parser, which maps a text back to codons."""

from gp.encodings.grammars.bnf import Nonterminal, Productions

Item = tuple[str, int, int, int]
"""A rule, one of its productions, how many symbols are matched, and where the match began."""

Choices = tuple["Choices", "Choices"] | int | None
"""The choices so far, as a tree that is read from left to right."""


def choices_for(text: str, rules: Productions, spaced: bool) -> list[int] | None:
    """The choices of a leftmost derivation of the text; `None` if there is none.

    Unless `spaced`, white space counts neither in the text nor in the grammar.
    """

    def significant(symbol: str) -> str:
        return symbol if spaced else without_spaces(symbol)

    text, start = significant(text), next(iter(rules))
    charts: list[dict[Item, Choices]] = [{} for _ in range(len(text) + 1)]
    waiting_for: list[dict[str, list[Item]]] = [{} for _ in charts]
    for position, chart in enumerate(charts):
        chart.update({} if position else _predictions(start, rules, 0))
        agenda = list(chart)
        empty: dict[str, Choices] = {}
        for item in agenda:
            name, index, dot, origin = item
            symbols = rules[name][index].symbols
            found: dict[Item, Choices] = {}
            if dot == len(symbols):
                if origin == position:
                    empty.setdefault(name, chart[item])
                for parent in waiting_for[origin].get(name, ()):
                    found[_advanced(parent)] = charts[origin][parent], chart[item]
            elif isinstance(symbol := symbols[dot], Nonterminal):
                waiting_for[position].setdefault(symbol, []).append(item)
                found = _predictions(symbol, rules, position)
                if symbol in empty:
                    found[_advanced(item)] = chart[item], empty[symbol]
            elif not (token := significant(symbol)):
                found[_advanced(item)] = chart[item]
            elif text.startswith(token, position):
                charts[position + len(token)].setdefault(_advanced(item), chart[item])
            for new in found:
                if new not in chart:
                    chart[new] = found[new]
                    agenda.append(new)
    for index, (_, symbols) in enumerate(rules[start]):
        if (item := (start, index, len(symbols), 0)) in charts[-1]:
            return _in_order(charts[-1][item])
    return None


def without_spaces(text: str) -> str:
    return "".join(text.split())


def _predictions(name: str, rules: Productions, position: int) -> dict[Item, Choices]:
    count = len(rules[name])  # a rule with one production reads no codon
    return {(name, index, 0, position): index if count > 1 else None for index in range(count)}


def _advanced(item: Item) -> Item:
    return item[0], item[1], item[2] + 1, item[3]


def _in_order(choices: Choices) -> list[int]:
    found, waiting = [], [choices]
    while waiting:
        if isinstance(top := waiting.pop(), tuple):
            waiting += reversed(top)
        elif top is not None:
            found.append(top)
    return found
