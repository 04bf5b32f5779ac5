"""From text back to codons, by Earley's method."""

from gp.encodings.grammars.bnf import Name, Productions

Item = tuple[str, int, int, int]
"""A rule, one of its productions, how many of its pieces are matched, and where the match began."""

Choices = tuple["Choices", "Choices"] | int | None
"""The choices so far, as a tree that is read from left to right."""


def choices_for(text: str, rules: Productions, spaced: bool) -> list[int] | None:
    """The choices of a leftmost derivation of the text; `None` if there is none.

    Unless `spaced`, white space counts neither in the text nor in the grammar.
    """

    def significant(piece: str) -> str:
        return piece if spaced else without_spaces(piece)

    text, start = significant(text), next(iter(rules))
    charts: list[dict[Item, Choices]] = [{} for _ in range(len(text) + 1)]
    waiters: list[dict[str, list[Item]]] = [{} for _ in charts]
    for place, chart in enumerate(charts):
        chart.update({} if place else _beginnings(start, rules, 0))
        agenda = list(chart)
        empty: dict[str, Choices] = {}
        for item in agenda:
            name, index, dot, origin = item
            pieces = rules[name][index].pieces
            found: dict[Item, Choices] = {}
            if dot == len(pieces):
                if origin == place:
                    empty.setdefault(name, chart[item])
                for waiter in waiters[origin].get(name, ()):
                    found[_advanced(waiter)] = charts[origin][waiter], chart[item]
            elif isinstance(piece := pieces[dot], Name):
                waiters[place].setdefault(piece, []).append(item)
                found = _beginnings(piece, rules, place)
                if piece in empty:
                    found[_advanced(item)] = chart[item], empty[piece]
            elif not (word := significant(piece)):
                found[_advanced(item)] = chart[item]
            elif text.startswith(word, place):
                charts[place + len(word)].setdefault(_advanced(item), chart[item])
            for new in found:
                if new not in chart:
                    chart[new] = found[new]
                    agenda.append(new)
    for index, (_, pieces) in enumerate(rules[start]):
        if (item := (start, index, len(pieces), 0)) in charts[-1]:
            return _in_order(charts[-1][item])
    return None


def without_spaces(text: str) -> str:
    return "".join(text.split())


def _beginnings(name: str, rules: Productions, place: int) -> dict[Item, Choices]:
    count = len(rules[name])  # a rule with one production reads no codon
    return {(name, index, 0, place): index if count > 1 else None for index in range(count)}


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
