"""Any order of edits, pulls and pushes loses nobody's words and ends in agreement."""

from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.access import Actor
from flows_cms.core.changes.snapshot import Snapshot
from flows_cms.core.sync.contents import FlowContent
from flows_cms.core.sync.exchange import PushOptions
from flows_cms.core.sync.subjects import Subject
from flows_cms.models import ApiKey
from flows_cms.sync.comparing import Filed, Filing
from flows_cms.sync.pulling import diff, pull
from flows_cms.sync.pushing import push

from ..drafts import rolled_back
from .conftest import draft, edit

KEY, FLOW = Actor.of_key(ApiKey(name="ci", bot="shop", edits=True)), Subject("flow", "steps")
WRITERS = ("admin", "one", "two")


def with_words(document, writer, words):
    """Each writer has a node of their own, so nothing that they do is a conflict."""
    node = {"task_messages": [{"role": "developer", "content": words}]}
    return document | {"nodes": document["nodes"] | {writer: node}}


class Folder:
    def __init__(self):
        self.document = self.base = None

    def filing(self):
        content = self.document and FlowContent(Snapshot.of(self.document))
        return Filing(bot="shop", files={FLOW: Filed(content, self.base)}, has_lock=True)

    def pull(self):
        answer = pull(KEY, self.filing())
        assert not answer.error
        [report] = answer.files
        self.base = report.base
        if report.text:
            self.document = FlowContent(text=report.text).value.document

    def push(self):
        self.base = self.push_unanswered()

    def push_twice(self):
        self.push_unanswered()
        self.push()

    def push_unanswered(self):
        [answer] = push(KEY, [self.filing()], PushOptions())
        assert not answer.error
        return answer.files[0].base


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(WRITERS), st.sampled_from(["A", "B", "C", "pull", "push", "push_twice"])
        ),
        min_size=6,
        max_size=16,
    )
)
def test_everyones_last_words_stand(db, shop, moves):
    with rolled_back():
        last = dict.fromkeys(WRITERS, "A")
        start = {"initial_node": "admin", "nodes": {}}
        for writer in WRITERS:
            start = with_words(start, writer, "A")
        edit(start)
        folders = {"one": Folder(), "two": Folder()}
        for folder in folders.values():
            folder.pull()
        for writer, move in moves:
            if len(move) == 1:
                last[writer] = move
                if writer == "admin":
                    edit(with_words(draft(), writer, move))
                else:
                    folders[writer].document = with_words(folders[writer].document, writer, move)
            elif writer != "admin":
                getattr(folders[writer], move)()
        for step in (Folder.push, Folder.pull):
            for folder in folders.values():
                step(folder)
        for writer, words in last.items():
            start = with_words(start, writer, words)
        for folder in folders.values():
            [report] = diff(KEY, folder.filing()).files
            assert (folder.document, draft()) == (start, start)
            assert report.incoming.effect == report.outgoing.effect == "unchanged"
