"""YAML text to nodes, within limits. It is built from the parser's events, so no tag ever runs code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import yaml

from reportgen.errors import InputError, Problem
from reportgen.spec.scalars import Plain
from reportgen.spec.text import SHORTEN
from reportgen.spec.tree import Listing, Node, Span

MOST_LEVELS = 32
MOST_VALUES = 100_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_NOT_PRINTABLE = re.compile("[^\t\n -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_CORE_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float", "seq", "map", "merge")}
_TEXT_TAGS = {"tag:yaml.org,2002:str", "!"}
_QUOTE = "if this is text, put it in single quotes"
_HINTS = (
    (r"^\s*\t", "", "indent with spaces, not tabs"),
    (r"^(<<<<<<<|=======|>>>>>>>)", "", "finish the merge that left this marker"),
    (r"^\s*(```|~~~)", "", "remove the code fence and the text around it"),
    ("", "escape|hex", "put text with backslashes in single quotes"),
    ("", "quoted scalar", "close the quotes"),
    (r"[:,\[]\s*[>|@`%*&!?]", "", "put text that starts with a sign such as > * % @ or ? in single quotes"),
    (r"^[^{#\n]*: [^{#\n]*: ", "", "put text that holds a colon in single quotes"),
    ("", "flow", "close each bracket, part the items with commas, and quote text that holds , [ ] { or }"),
    ("", "", "indent the keys of one part equally, and follow each key with a colon and a space"),
)


@dataclass(frozen=True)
class Document:
    root: Node
    listing: Listing
    problems: tuple[Problem, ...]


def parse(text: str, file: str) -> Document:
    listing = Listing(file, _LINE_BREAK.split(text))
    if found := _NOT_PRINTABLE.search(text):
        before = _LINE_BREAK.split(text[: found.start()])
        place = listing.place(Span(len(before) - 1, len(before[-1])))
        message = f"the spec holds the control character U+{ord(found[0]):04X}"
        raise InputError(Problem(message, place, "remove it, and save the spec as UTF-8 text"))
    builder = _Builder(yaml.parse(text, _LOADER), listing)
    try:
        return Document(builder.document(), listing, tuple(builder.problems))
    except yaml.MarkedYAMLError as error:
        raise InputError(*builder.problems, _syntax_problem(error, listing)) from None


def _syntax_problem(error: yaml.MarkedYAMLError, listing: Listing) -> Problem:
    cause = " ".join(filter(None, (error.problem, error.context)))
    # What was left open is noticed only lines later, so the place where it began helps more.
    left_open = error.context_mark and re.search("flow (seq|map)|quoted|simple key", error.context or "")
    mark: Any = error.context_mark if left_open else error.problem_mark
    lines = "\n".join(
        listing.lines[each.line]
        for each in (mark, error.problem_mark)
        if each and each.line < len(listing.lines)
    )
    hint = next(
        hint
        for seen, said, hint in _HINTS
        if re.search(seen, lines[:1000], re.MULTILINE) and re.search(said, cause)
    )
    return Problem(f"this is not valid YAML: {cause}", listing.place(Span(mark.line, mark.column)), hint)


class _Builder:
    def __init__(self, events: Iterator[Any], listing: Listing) -> None:
        self.events = events
        self.listing = listing
        self.problems: list[Problem] = []
        self.anchors: dict[str, Node] = {}
        self.values = 0

    def document(self) -> Node:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        roots = (self.node(next(self.events), 0) for _ in starts)
        filled = (root for root in roots if root.content)
        root = next(filled, Node({}, Span(0, 0)))
        if second := next(filled, None):
            self.refuse(second.span, "a second YAML document starts here", "remove the --- line before it")
        return root

    def node(self, event: Any, level: int) -> Node:
        start, end = event.start_mark, event.end_mark
        span = Span(start.line, start.column, end.column - start.column if end.line == start.line else 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                self.refuse(span, f"no finished value has the anchor &{event.anchor}", _QUOTE)
            return self.copy(self.anchors[event.anchor], level, span)
        self.count(level, span)
        if event.tag and event.tag not in _CORE_TAGS | _TEXT_TAGS:
            self.refuse(span, f'a spec takes no YAML tag such as "{event.tag}"', f"remove it; {_QUOTE}")
        if isinstance(event, yaml.ScalarEvent):
            is_plain = event.tag in _CORE_TAGS or not (event.style or event.tag)
            node = Node(Plain(event.value) if is_plain else event.value, span)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node([], span)
            for item in self.items(level):
                node.add(item)
        else:
            node = self.mapping(span, level)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def items(self, level: int) -> Iterator[Node]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield self.node(event, level + 1)

    def mapping(self, span: Span, level: int) -> Node:
        entries: dict[str, Node] = {}
        node = Node(entries, span)
        lines: dict[str, int] = {}
        items = self.items(level)
        for key, value in zip(items, items, strict=True):
            name, value.key_span = key.content, key.span
            if not isinstance(name, str) or (isinstance(name, Plain) and not name):
                self.refuse(key.span, "YAML reads this as a key that has no name", _QUOTE)
            if isinstance(name, Plain) and name == "<<":
                self.merge(value, node, entries)
            elif name in lines:
                message = f'the key "{name}" stands twice; it is also on line {lines[name]}'
                self.problems.append(Problem(message, self.listing.place(key.span), "rename or remove one"))
            else:
                lines[name] = key.span.line + 1
                node.add(value, name)
        return node

    def merge(self, value: Node, into: Node, entries: dict[str, Node]) -> None:
        for source in value.children() if isinstance(value.content, list) else [value]:
            if not isinstance(source.content, dict):
                self.refuse(value.key_span or value.span, "<< merges mappings only", "write <<: *anchor")
            for name, child in source.content.items():
                if name not in entries:
                    into.add(child, name)

    def copy(self, original: Node, level: int, alias: Span) -> Node:
        self.count(level, alias)
        content = original.content
        node = Node(content if isinstance(content, str) else type(content)(), original.span)
        if isinstance(content, str):
            self.values += len(content) // 50  # or one long text could be repeated at no cost
        for child in original.children():
            copied = self.copy(child, level + 1, alias)
            copied.key_span = child.key_span
            node.add(copied, child.key)
        return node

    def count(self, level: int, span: Span) -> None:
        self.values += 1
        if level > MOST_LEVELS:
            self.refuse(
                span, f"the spec is nested deeper than the limit of {MOST_LEVELS} levels", "flatten it"
            )
        if self.values > MOST_VALUES:
            message = f"with its aliases expanded, the spec exceeds the limit of {MOST_VALUES:,} values"
            self.refuse(span, message, SHORTEN)

    def refuse(self, span: Span, message: str, hint: str) -> NoReturn:
        raise InputError(*self.problems, Problem(message, self.listing.place(span), hint))
