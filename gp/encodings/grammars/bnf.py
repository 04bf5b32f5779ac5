"""Reading a grammar in Backus-Naur form, and writing the one that a primitive set implies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gp.encodings.graph import op_table
from gp.engine import checks
from gp.trees.evaluation.interpreter import fold
from gp.trees.genome import Trees
from gp.trees.program import Program
from gp.trees.symbols import Symbol, fits
from gp.trees.text.notation import OPERATORS
from gp.trees.text.tokens import leaf_text, name_text, number_text
from primitives.constants import Interval

_NAME = r"<\w(?:[\w -]*\w)?>"
_HEADING = re.compile(rf"\s*({_NAME})\s*::=")
# An apostrophe inside a word is no quotation mark.
_SYMBOL = re.compile(
    rf"""(?P<rule>{_NAME})|(?P<bar>\|)|\s*(?<!\w)(?P<quoted>"[^"]*"|'[^']*')(?!\w)\s*"""
    r"|(?P<text>`[^`]*`|.)"
)
_CONSTANT_COUNT = 21


class Nonterminal(str):
    """A rule's name in a production, brackets included. Any other string is a terminal."""


class Production(NamedTuple):
    line: int
    symbols: list[str]


Productions = dict[str, list[Production]]
"""Each nonterminal's productions. The first nonterminal is the start symbol."""

SourcedText = list[tuple[int, str]]
"""A derived text as its terminals, each with its line in the grammar."""


def grammar_error(line: int, problem: str) -> ValueError:
    return ValueError(f"line {line} of the grammar: {problem}")


def read_bnf(text: str) -> Productions:
    """Rules such as `<e> ::= <e> + <e> | x`. A bar at either end of a line continues one."""
    rules: Productions = {}
    productions: list[Production] = []
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if not (line := line.strip()) or line.startswith("#"):
            continue
        is_open = bool(productions) and not productions[-1].symbols
        if heading := _HEADING.match(line):
            if heading[1] in rules:
                first = rules[heading[1]][0].line
                raise grammar_error(number, f"{heading[1]} is already defined on line {first}")
            line, productions = line[heading.end() :], [Production(number, [])]
            rules[heading[1]] = productions
        elif is_open:
            line, productions[-1] = line.removeprefix("|"), Production(number, [])
        elif not (productions and line.startswith("|")):
            raise grammar_error(number, f"expected '<name> ::= ...' or '| ...', not {line[:80]!r}")
        _read_alternatives(line, number, productions)
    if not rules:
        raise ValueError(f"bnf_text must have a rule such as '<e> ::= x | y', not {text[:80]!r}")
    _check_symbols(rules)
    return rules


def _read_alternatives(line: str, number: int, productions: list[Production]) -> None:
    alternatives: list[list[re.Match[str]]] = [[]]
    for match in _SYMBOL.finditer(line):
        if match["bar"]:
            alternatives.append([])
        elif alternatives[-1] or not match[0].isspace():
            alternatives[-1].append(match)
    productions += [Production(number, []) for _ in alternatives[1:]]
    for matches, (_, symbols) in zip(alternatives, productions[-len(alternatives) :], strict=True):
        while matches and matches[-1][0].isspace():
            matches.pop()
        for match in matches:
            symbol = match["quoted"][1:-1] if match["quoted"] else match[0]
            if match["rule"]:
                symbols.append(Nonterminal(symbol))
            elif symbols and not isinstance(symbols[-1], Nonterminal):
                symbols[-1] += symbol
            else:
                symbols.append(symbol)


def _check_symbols(rules: Productions) -> None:
    for name, productions in rules.items():
        for line, symbols in productions:
            if not symbols:
                raise grammar_error(line, f'{name} has an empty alternative; write "" for no text')
            for symbol in symbols:
                if isinstance(symbol, Nonterminal) and symbol not in rules:
                    hint = checks.suggestion(symbol, rules)
                    raise grammar_error(line, f"{symbol} has no rule. {hint}")


def samples(rules: Productions, shortest: list[int]) -> Iterator[tuple[int, SourcedText]]:
    """For each production that can be reached, its line and a short text that uses it."""
    shortest_of = {name: rules[name][index] for name, index in zip(rules, shortest, strict=True)}

    def expanded(line: int, symbols: list[str]) -> SourcedText:
        text, waiting = [], [(line, symbol) for symbol in reversed(symbols)]
        while waiting:
            if isinstance((top := waiting.pop())[1], Nonterminal):
                line, symbols = shortest_of[top[1]]
                waiting += [(line, symbol) for symbol in reversed(symbols)]
            else:
                text.append(top)
        return text

    reached: list[tuple[str, SourcedText, SourcedText]] = [(next(iter(rules)), [], [])]
    seen = {reached[0][0]}
    for name, before, after in reached:
        for line, symbols in rules[name]:
            yield line, before + expanded(line, symbols) + after
            for index, symbol in enumerate(symbols):
                if isinstance(symbol, Nonterminal) and symbol not in seen:
                    left = before + expanded(line, symbols[:index])
                    reached.append((symbol, left, expanded(line, symbols[index + 1 :]) + after))
                    seen.add(symbol)


def implied_bnf(trees: Trees) -> str:
    """The grammar of a set's programs, with a rule for each type and evenly spaced constants."""
    vocabulary, ops = trees.vocabulary, op_table(trees, 0)
    symbols = vocabulary.symbols
    kinds = list(dict.fromkeys([vocabulary.output, *(t for s in symbols for t in s.takes)]))
    names = {kind: f"<type{index}>" for index, kind in enumerate(kinds)}
    alternatives = [
        (symbols[op].gives, leaf_text(symbols[op], value, vocabulary))
        for op, value in zip(ops.predefined[:, 0], ops.values.tolist(), strict=False)
    ]
    for symbol in (symbols[op] for op in ops.functions):
        alternatives.append((symbol.gives, _call(symbol, [names[kind] for kind in symbol.takes])))
    lines = []
    if isinstance(interval := symbols[vocabulary.constant].meaning, Interval):
        numbers = np.linspace(interval.low, interval.high, _CONSTANT_COUNT).tolist()
        lines.append(f"<number> ::= {' | '.join(number_text(n, 12) for n in numbers)}")
        alternatives.append((symbols[vocabulary.constant].gives, "<number>"))
    for kind in reversed(kinds):
        texts = [text for gives, text in alternatives if fits(gives, kind)]
        lines.append(f"{names[kind]} ::= {' | '.join(texts)}")
    return "\n".join(reversed(lines))


def _call(symbol: Symbol, arguments: list[str]) -> str:
    return f"`{symbol.label.replace('`', '``')}`({','.join(arguments)})"


def spellings(program: Program) -> list[str]:
    """Two texts of a program: fully bracketed infix, and as `implied_bnf` derives it."""

    def bracketed(_: int, symbol: Symbol, value: float, arguments: list[str]) -> str:
        if not arguments:
            return leaf_text(symbol, value, program.vocabulary)
        if symbol.label in OPERATORS:
            return f"({symbol.label.join(arguments)})"
        return f"{name_text(symbol)}({','.join(arguments)})"

    def implied(op: int, symbol: Symbol, value: float, arguments: list[str]) -> str:
        return _call(symbol, arguments) if arguments else bracketed(op, symbol, value, [])

    return [fold(program.row, program.vocabulary, visit) for visit in (bracketed, implied)]
