"""Passes the events of a YAML file to a ``TreeBuilder``, following its aliases and includes."""

from typing import Any

import yaml

from ..format.storable import MAX_DEPTH, too_deep
from ..i18n import gettext as _
from ..yaml_parser import INCLUDE, lenient_events
from .comments import CommentLines, Comments
from .files import FileSource, UnreadableFileError, decode
from .limits import MAX_FILES, too_many_files
from .messages import FileLine, placed, refusal
from .prose import TextSlot, slot_for, spoilt_by_yaml
from .scalars import MERGE_TAG, VALUE_TAG, construct, plain_tag
from .tree import MERGE, UNREAD, Reusable, TreeBuilder
from .yaml_errors import check_characters, explain

_COLLECTION_TAGS = (None, "!", "tag:yaml.org,2002:map", "tag:yaml.org,2002:seq")
_UNREAD = Reusable(UNREAD, 0, 0)

NestedValue = tuple[object, int]
"""A value, and how many levels of nesting it has."""


class YamlFeed:
    """One pass over a flow and its includes. ``mended`` has text to read in place of a file's."""

    def __init__(self, tree: TreeBuilder, files: FileSource | None, mended: dict[str, str]) -> None:
        self.tree, self.files, self.mended = tree, files, mended
        self.comments: CommentLines = {}
        self._chain: list[str] = []
        self._names: dict[tuple[str, str], str] = {}
        self._included: dict[tuple[str, TextSlot | None], Reusable] = {}

    def feed(self, file: str, text: str) -> NestedValue:
        text = self.mended.get(file, text).lstrip("\ufeff")
        check_characters(file, text)
        self._chain.append(file)
        try:
            built = _File(self, file, text).feed()
        except yaml.MarkedYAMLError as error:
            raise explain(error, file, text, self.tree.log) from None
        self._chain.pop()
        return built

    def include(self, reference: str, place: FileLine) -> NestedValue:
        tree = self.tree
        try:
            if self.files is None:
                raise UnreadableFileError(
                    _("Pasted text cannot use !include. Upload the files instead.")
                )
            name = self._find(self.files, reference, place)
            slot = slot_for(name, tree.path)
            if (name, slot) not in self._included:
                return self._first_include(name, slot, self.files.read(name), place)
            reusable = self._included[name, slot]
        except UnreadableFileError as error:
            tree.log.add("bad_include", place, str(error))
            reusable = _UNREAD
        tree.repeat(reusable, place)
        return reusable.value, reusable.height

    def _find(self, files: FileSource, reference: str, place: FileLine) -> str:
        if not reference or "\0" in reference:
            raise UnreadableFileError(_("!include must be followed by the path of a file."))
        if (key := (reference, place[0])) not in self._names:
            if len(self._names) == MAX_FILES:
                raise too_many_files(place)
            self._names[key] = files.find(*key)
        name = self._names[key]
        if name in self._chain:
            cycle = " -> ".join([*self._chain[self._chain.index(name) :], name])
            raise UnreadableFileError(
                _("The includes form a cycle: %s. Remove one of them.") % cycle
            )
        if len(self._chain) > MAX_DEPTH:
            raise refusal("too_deep", place, too_deep())
        return name

    def _first_include(
        self, name: str, slot: TextSlot | None, content: bytes, place: FileLine
    ) -> NestedValue:
        tree = self.tree
        size = tree.size
        tree.grow(len(content), place)
        text = decode(name, content)
        if slot and spoilt_by_yaml(text, slot):
            message = _(
                "'%s' was taken as written. Pipecat reads it as YAML, and would fail or cut it."
            )
            tree.remarks.append(placed(place, message % name))
            tree.scalar(text, text, (name, text.count("\n", 0, max(text.find("\0"), 0)) + 1))
            built: NestedValue = text, 0
        else:
            built = self.feed(name, text)
        self._included[name, slot] = Reusable(built[0], tree.size - size, built[1])
        return built


class _File:
    """One file's events, each passed to the tree."""

    def __init__(self, feed: YamlFeed, name: str, text: str) -> None:
        self.include, self.tree = feed.include, feed.tree
        self.name, self.text = name, text
        self.next_event = lenient_events(text).__next__
        self.comments = Comments(text, self.tree.node, feed.comments)
        self.texts: dict[str, str] = {}
        # A scalar is kept as its event, to be judged anew as a key or as a value.
        self.anchors: dict[str, Reusable | yaml.ScalarEvent | None] = {}

    def feed(self) -> NestedValue:
        around = self.tree.node
        documents = 0
        built: NestedValue = None, 0
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                documents += 1
                first = self.next_event()
                if documents == 1:
                    built = self._value(first)
                # A closing "---" starts an empty document, and nothing is lost by ignoring it.
                elif documents > 2 or getattr(first, "value", None) != "":
                    message = _("A second document starts here. Give each flow a file of its own.")
                    raise refusal("several_documents", self._place(event), message)
        if not documents:
            self.tree.add(None, (self.name, 1))
        self.comments.finish(around)
        return built

    def _place(self, event: Any) -> FileLine:
        return self.name, event.start_mark.line + 1

    def _value(self, event: Any) -> NestedValue:
        kind, place = type(event), (self.name, event.start_mark.line + 1)
        if kind is yaml.AliasEvent:
            return self._alias(event.anchor, place)
        if event.anchor is not None:
            return self._anchored(event, place)
        if kind is not yaml.ScalarEvent:
            return self._collection(event, place)[0]
        tree, comments = self.tree, self.comments
        if event.tag == INCLUDE:
            comments.reach(event, tree.node)
            return self._scalar(event, place)
        built = self._scalar(event, place)
        if event.end_mark.index > comments.next_hash or tree.node is not comments.node:
            comments.reach(event, tree.node)
        if not event.style and event.end_mark.index + 1 == comments.next_hash:
            self._remark_on_cut(event)
        return built

    def _scalar(self, event: Any, place: FileLine) -> NestedValue:
        tree, written, tag = self.tree, event.value, event.tag
        if tag is None or tag == "!":
            tag = plain_tag(written) if tag or event.implicit[0] else None
        if tag is None:
            value = written
            if event.style != '"':  # Only an escape can spell what cannot be stored.
                if event.implicit[0]:
                    self.texts[value] = value
                tree.add(value, place)
                return value, 0
        elif tag in (MERGE_TAG, VALUE_TAG):
            value = MERGE if tag == MERGE_TAG and tree.awaits_key else written
            tree.add(value, place)
            return value, 0
        elif tag == INCLUDE and not tree.awaits_key:
            return self.include(written, place)
        else:
            try:
                value = construct(tag, written)
            except ValueError:
                if event.tag:
                    self._refuse_tag(tag, place)
                else:
                    message = _(
                        "YAML takes this for a date or number, but cannot read it. Quote it."
                    )
                    tree.log.add("unstorable", place, message)
                tree.add(written if tree.awaits_key else UNREAD, place)
                return UNREAD, 0
        tree.scalar(value, written, place)
        return value, 0

    def _collection(self, event: Any, place: FileLine) -> tuple[NestedValue, int]:
        """The mapping or list that starts at ``event``, and the index at which it ends."""
        if event.flow_style and self.text.startswith("{{", event.start_mark.index):
            raise yaml.MarkedYAMLError(problem="found '{{'", problem_mark=event.start_mark)
        if event.tag not in _COLLECTION_TAGS:
            self._refuse_tag(event.tag, place)
        is_mapping = type(event) is yaml.MappingStartEvent
        end = yaml.MappingEndEvent if is_mapping else yaml.SequenceEndEvent
        tree, comments, texts = self.tree, self.comments, self.texts
        tree.open({} if is_mapping else [], place)
        while (kind := type(event := self.next_event())) is not end:
            # Most of a flow is a few words over and over, which need no second look.
            if (
                kind is yaml.ScalarEvent
                and (text := texts.get(event.value))
                and event.tag is event.anchor is None
                and event.end_mark.index + 1 < comments.next_hash
            ):
                tree.add(text, (self.name, event.start_mark.line + 1))
                if tree.node is not comments.node:
                    comments.reach(event, tree.node)
            else:
                self._value(event)
        return tree.close(place), event.end_mark.index

    def _anchored(self, event: Any, place: FileLine) -> NestedValue:
        tree, anchor = self.tree, event.anchor
        if anchor in self.anchors:
            message = _("The anchor '&%s' is set twice. Rename one of the two.")
            tree.log.add("syntax", place, message % anchor)
        if type(event) is yaml.ScalarEvent:
            self.anchors[anchor] = bare = yaml.ScalarEvent(
                None,
                event.tag,
                event.implicit,
                event.value,
                event.start_mark,
                event.end_mark,
                event.style,
            )
            return self._value(bare)
        self.anchors[anchor] = None
        size = tree.size
        (value, height), end = self._collection(event, place)
        size = tree.size - size + len(self.text[event.start_mark.index : end].encode())
        self.anchors[anchor] = Reusable(value, size, height)
        return value, height

    def _alias(self, anchor: str, place: FileLine) -> NestedValue:
        target = self.anchors.get(anchor)
        if isinstance(target, yaml.ScalarEvent):
            self.tree.grow(len(target.value.encode()), place)
            return self._scalar(target, place)
        if target is None:
            if anchor in self.anchors:
                message = _("'*%(name)s' stands inside '&%(name)s', so it never ends. Remove it.")
            else:
                message = _(
                    "'*%(name)s' repeats an anchor '&%(name)s', but there is none above it in this "
                    "file. If it is text, put it in quotes."
                )
            self.tree.log.add("syntax", place, message % {"name": anchor})
            target = _UNREAD
        self.tree.repeat(target, place)
        return target.value, target.height

    def _refuse_tag(self, tag: str, place: FileLine) -> None:
        message = _(
            "The tag '%s' cannot be used here. Remove it, or put the value in quotes if it is "
            "text. To include a file, write '!include' and its path as a value."
        )
        self.tree.log.add("unstorable", place, message % tag.replace("tag:yaml.org,2002:", "!!"))

    def _remark_on_cut(self, event: Any) -> None:
        """Point out text such as ``Press #1``, where the writer hardly meant a comment."""
        start = event.end_mark.index
        if event.value and self.text[start] == " " and self.text[start + 2 : start + 3].isalnum():
            message = _(
                "The value ends at '#', where YAML starts a comment. "
                "If the rest belongs to it, put the whole value in quotes."
            )
            self.tree.remarks.append(placed((self.name, event.end_mark.line + 1), message))
