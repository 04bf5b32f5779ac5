"""Reading a grammar in Backus-Naur form, and writing the one that a primitive set implies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gp.encodings.graph import alphabet_of
from gp.engine import checks
from gp.trees.evaluation.interpreter import fold
from gp.trees.genome import Trees
from gp.trees.program import Program
from gp.trees.symbols import Symbol, fits
from gp.trees.text import printing
from primitives.constants import Interval

_NAME = r"<\w(?:[\w -]*\w)?>"
_HEADING = re.compile(rf"\s*({_NAME})\s*::=")
# An apostrophe inside a word is no quotation mark.
_PIECE = re.compile(
    rf"""(?P<rule>{_NAME})|(?P<bar>\|)|\s*(?<!\w)(?P<quoted>"[^"]*"|'[^']*')(?!\w)\s*"""
    r"|(?P<text>`[^`]*`|.)"
)
_WRITTEN_NUMBERS = 21


class Name(str):
    """A rule's name in a production, brackets included. Any other string there is plain text."""


class Production(NamedTuple):
    line: int
    pieces: list[str]


Productions = dict[str, list[Production]]
"""By the name of their rule. The first rule is where a derivation starts."""

Written = list[tuple[int, str]]
"""A text in pieces, each with the line of the grammar that it comes from."""


def grammar_error(line: int, problem: str) -> ValueError:
    return ValueError(f"line {line} of the grammar: {problem}")


def read_bnf(text: str) -> Productions:
    """Rules such as `<e> ::= <e> + <e> | x`. A bar at either end of a line continues one."""
    rules: Productions = {}
    productions: list[Production] = []
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if not (line := line.strip()) or line.startswith("#"):
            continue
        is_open = bool(productions) and not productions[-1].pieces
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
    _check_pieces(rules)
    return rules


def _read_alternatives(line: str, number: int, productions: list[Production]) -> None:
    alternatives: list[list[re.Match[str]]] = [[]]
    for match in _PIECE.finditer(line):
        if match["bar"]:
            alternatives.append([])
        elif alternatives[-1] or not match[0].isspace():
            alternatives[-1].append(match)
    productions += [Production(number, []) for _ in alternatives[1:]]
    for matches, (_, pieces) in zip(alternatives, productions[-len(alternatives) :], strict=True):
        while matches and matches[-1][0].isspace():
            matches.pop()
        for match in matches:
            piece = match["quoted"][1:-1] if match["quoted"] else match[0]
            if match["rule"]:
                pieces.append(Name(piece))
            elif pieces and not isinstance(pieces[-1], Name):
                pieces[-1] += piece
            else:
                pieces.append(piece)


def _check_pieces(rules: Productions) -> None:
    for name, productions in rules.items():
        for line, pieces in productions:
            if not pieces:
                raise grammar_error(line, f'{name} has an empty alternative; write "" for no text')
            for piece in pieces:
                if isinstance(piece, Name) and piece not in rules:
                    hint = checks.suggestion(piece, rules)
                    raise grammar_error(line, f"{piece} has no rule. {hint}")


def samples(rules: Productions, shortest: list[int]) -> Iterator[tuple[int, Written]]:
    """For each production that can be reached, its line and a short text that uses it."""
    ways_out = {name: rules[name][index] for name, index in zip(rules, shortest, strict=True)}

    def finished(line: int, pieces: list[str]) -> Written:
        written, waiting = [], [(line, piece) for piece in reversed(pieces)]
        while waiting:
            if isinstance((top := waiting.pop())[1], Name):
                line, pieces = ways_out[top[1]]
                waiting += [(line, piece) for piece in reversed(pieces)]
            else:
                written.append(top)
        return written

    reached: list[tuple[str, Written, Written]] = [(next(iter(rules)), [], [])]
    seen = {reached[0][0]}
    for name, before, after in reached:
        for line, pieces in rules[name]:
            yield line, before + finished(line, pieces) + after
            for index, piece in enumerate(pieces):
                if isinstance(piece, Name) and piece not in seen:
                    left, right = (
                        finished(line, pieces[:index]),
                        finished(line, pieces[index + 1 :]),
                    )
                    reached.append((piece, before + left, right + after))
                    seen.add(piece)


def implied_bnf(trees: Trees) -> str:
    """A rule for each type, with all that gives it. Constants are evenly spaced numbers."""
    vocabulary, alphabet = trees.vocabulary, alphabet_of(trees, 0)
    symbols = vocabulary.symbols
    kinds = list(dict.fromkeys([vocabulary.output, *(t for s in symbols for t in s.takes)]))
    names = {kind: f"<type{index}>" for index, kind in enumerate(kinds)}
    offers = [
        (symbols[op].gives, printing.leaf_text(symbols[op], value, vocabulary))
        for op, value in zip(alphabet.given[:, 0], alphabet.values.tolist(), strict=False)
    ]
    for symbol in (symbols[op] for op in alphabet.functions):
        offers.append((symbol.gives, _call(symbol, [names[kind] for kind in symbol.takes])))
    lines = []
    if isinstance(interval := symbols[vocabulary.constant].meaning, Interval):
        numbers = np.linspace(interval.low, interval.high, _WRITTEN_NUMBERS).tolist()
        lines.append(f"<number> ::= {' | '.join(printing.number_text(n, 12) for n in numbers)}")
        offers.append((symbols[vocabulary.constant].gives, "<number>"))
    for kind in reversed(kinds):
        texts = [text for gives, text in offers if fits(gives, kind)]
        lines.append(f"{names[kind]} ::= {' | '.join(texts)}")
    return "\n".join(reversed(lines))


def _call(symbol: Symbol, arguments: list[str]) -> str:
    return f"`{symbol.label.replace('`', '``')}`({','.join(arguments)})"


def spellings(program: Program) -> list[str]:
    """Its text with each operator in brackets, and as an implied grammar derives it."""

    def bracketed(_: int, symbol: Symbol, value: float, arguments: list[str]) -> str:
        if not arguments:
            return printing.leaf_text(symbol, value, program.vocabulary)
        if symbol.label in printing.OPERATORS:
            return f"({symbol.label.join(arguments)})"
        return f"{printing.name_text(symbol)}({','.join(arguments)})"

    def implied(op: int, symbol: Symbol, value: float, arguments: list[str]) -> str:
        return _call(symbol, arguments) if arguments else bracketed(op, symbol, value, [])

    return [fold(program.row, program.vocabulary, visit) for visit in (bracketed, implied)]
