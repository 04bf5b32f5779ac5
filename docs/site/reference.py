"""The API reference, as MyST Markdown, read from the source without importing it."""

import ast
from collections.abc import Iterator
from pathlib import Path

import griffe
from griffe import Alias, Attribute, Class, Function, Object, Parameter, ParameterKind

ROOT = Path(__file__).parents[2]
PACKAGES = ("gp", "primitives")

# A name goes under its base class, else its file, else the folder that lists it.
TOPICS = {
    "gp.engine": "Problems and runs",
    "gp.estimators": "Formulas from data",
    "gp.tables": "Formulas from data",
    "gp.chromosomes": "Chromosomes",
    "gp.trees": "Programs",
    "gp.worlds": "Worlds",
    "primitives": "Programs and worlds",
    "gp.encodings": "Encodings",
    "Selection": "Selection",
    "gp.engine.operators.scaling": "Selection",
    "Crossover": "Crossover",
    "Mutation": "Mutation",
    "Survival": "Survival",
    "gp.problems": "Ready-made problems",
    "gp.reports": "Reports",
    "gp.storage": "Saving and loading",
    "gp.toolbox": "DEAP toolboxes and plain objects",
}

# What users call on a genome. Its other methods are for the engine and for operators.
GENOME_METHODS = {"random", "parse", "decode", "play", "total", "cases"}
# Members that other folders need, and users do not.
INTERNAL = {"state", "evaluator", "from_row", "from_rows", "packed", "row"}
SPECIAL_METHODS = {"__call__", "__iter__"}
# Users are handed these, and never construct one.
HANDED_OUT = {"Generation", "Program", "Result", "RuleSet"}

_OUTER, _INNER = "`" * 5, "`" * 4  # longer than any fence in a docstring


def public_names() -> Iterator[tuple[str, str, Object]]:
    """Each name as users type it, with the folder that lists it and its definition."""
    extensions = griffe.load_extensions("unpack_typeddict")
    loader = griffe.GriffeLoader(search_paths=[ROOT], extensions=extensions)
    primitives, gp = loader.load("primitives"), loader.load("gp")
    folders = [each for each in gp.modules.values() if not each.is_alias and each.name != "cli"]
    for folder in (*folders, primitives):
        prefix = folder.path if folder.name in ("problems", "primitives") else "gp"
        for name in map(str, folder.exports or ()):
            yield f"{prefix}.{name}", folder.path, _definition(folder, name)


def reference() -> str:
    sections: dict[str, list[str]] = {title: [] for title in TOPICS.values()}
    described: dict[str, str] = {}
    for name, folder, thing in sorted(public_names(), key=lambda each: each[0]):
        keys = [*(base.name for base in _lineage(thing)), thing.module.path]
        title = TOPICS[next((key for key in keys if key in TOPICS), folder)]
        first = described.setdefault(thing.path, name)
        head = f"{{py:class}} {name}\n:no-index:"  # so that a link to the class has one target
        same = _block(head, [f"The same as {{py:class}}`{first}`."], _OUTER)
        sections[title].append(_entry(name, thing) if first == name else same)
    contents = [f"- [{title}](#{title.lower().replace(' ', '-')})" for title in sections]
    bodies = [f"\n## {title}\n\n" + "\n".join(entries) for title, entries in sections.items()]
    return "\n".join(contents + bodies)


def _definition(module: Object, name: str) -> Object:
    """Follows imports to the source. A function may have the name of its file, which hides it."""
    found = module.members[name]
    if isinstance(found, Alias):
        found = found.final_target
    return _definition(found, name) if found.is_module else found


def _lineage(thing: Object) -> list[Class]:
    return [thing, *thing.mro()] if isinstance(thing, Class) else []


def _entry(name: str, thing: Object, fence: str = _OUTER, kind: str = "function") -> str:
    members = []
    if isinstance(thing, Class):
        kind = "class" if thing.name[0].isupper() else "function"
        members = [_entry(each.name, each, _INNER, "method") for each in _members(thing)]
    if isinstance(thing, Attribute):
        head = f"{{py:attribute}} {name}"
        head += f"\n:type: {_spelt_out(thing.annotation)}" if thing.annotation else ""
    else:
        head = f"{{py:{kind}}} {name}{'' if thing.name in HANDED_OUT else _signature(thing)}"
    head += "\n:no-contents-entry:" if fence == _INNER else ""
    return _block(head, [_description(thing), *members], fence)


def _block(head: str, body: list[str], fence: str) -> str:
    # The comment keeps the body's first line from being taken for one of the block's options.
    return "\n\n".join([fence + head, "%", *body, fence]) + "\n"


def _members(owner: Class) -> list[Object]:
    """The members that users call, inherited ones too. An attribute needs a docstring."""
    lineage = _lineage(owner)
    if owner.name[0].islower():
        return []
    is_genome = any(base.name == "Genome" for base in lineage)
    found: dict[str, Object] = {}
    for base in lineage:
        for name, member in base.members.items():
            if member.is_alias or name in INTERNAL:
                continue
            if is_genome:
                to_write = base is owner and "abstractmethod" in member.labels
                wanted = to_write or name in GENOME_METHODS
            else:
                wanted = name in SPECIAL_METHODS or not name.startswith("_")
            if wanted and (member.docstring or member.is_function or "property" in member.labels):
                override = found.setdefault(name, member)
                override.docstring = override.docstring or member.docstring
    return list(found.values())


def _parameters(thing: Class | Function) -> list[Parameter]:
    return [each for each in thing.parameters if each.name not in ("self", "cls")]


def _signature(thing: Class | Function) -> str:
    parts, starred = [], False
    for each in _parameters(thing):
        stars = {ParameterKind.var_positional: "*", ParameterKind.var_keyword: "**"}
        if each.kind is ParameterKind.keyword_only and not starred:
            parts.append("*")
        starred |= each.kind in (ParameterKind.keyword_only, ParameterKind.var_positional)
        part = stars.get(each.kind, "") + each.name
        part += f": {_spelt_out(each.annotation)}" if each.annotation else ""
        part += f" = {_spelt_out(each.default)}" if each.default and each.kind not in stars else ""
        parts.append(part)
    returns = thing.returns if isinstance(thing, Function) else None
    return f"({', '.join(parts)})" + (f" -> {_spelt_out(returns)}" if returns else "")


def _spelt_out(annotation: str | griffe.Expr) -> str:
    """A type or a default as written, but with our aliases and constants put in their place."""
    if isinstance(annotation, str):
        return annotation
    parts = []
    for part in annotation.iterate(flat=True):
        if isinstance(part, griffe.ExprName) and part.canonical_path.split(".")[0] in PACKAGES:
            named = part.parent.modules_collection[part.canonical_path]
            if named.is_attribute and named.value and not str(named.value).startswith("TypeVar"):
                part = _spelt_out(_value(named))
        parts.append(str(part))
    return "".join(parts)


def _value(named: Attribute) -> str | griffe.Expr:
    if str(named.annotation) == "TypeAlias" and isinstance(named.value, str):  # it is in quotes
        node = ast.parse(named.value, mode="eval").body
        return griffe.get_expression(node, named.parent, parse_strings=True)
    return named.value


def _description(thing: Object) -> str:
    """Its docstring. An argument that a class inherits is described by its base class."""
    texts, lists, arguments = [], [], {}
    for source in _lineage(thing) or [thing]:
        for section in source.docstring.parse("google", warnings=False) if source.docstring else ():
            if isinstance(section, griffe.DocstringSectionParameters):
                arguments = {each.name.lstrip("*"): each for each in section.value} | arguments
            elif source is thing:
                (lists if isinstance(section.value, list) else texts).append(_prose(section))
    taken = [] if isinstance(thing, Attribute) else [each.name for each in _parameters(thing)]
    fields = [
        f":param {name}: {' '.join(arguments[name].description.split())}"
        for name in taken
        if name in arguments
    ]
    return "\n\n".join([*texts, "\n".join(fields), *lists])


def _prose(section: griffe.DocstringSection) -> str:
    match section:
        case griffe.DocstringSectionText(value=text):
            return text
        case griffe.DocstringSectionAdmonition(title=title, value=note):
            return f"{title}:\n\n{note.description}"
    items = []
    for each in section.value:
        name = getattr(each, "name", None) or each.annotation
        if str(name) not in INTERNAL:
            label = f"`{name}`: " if name else ""
            items.append(f"- {label}{' '.join(each.description.split())}")
    return f"**{section.kind.value.capitalize()}**\n\n" + "\n".join(items)
