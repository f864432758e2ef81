"""Reviews are cached, and the cache is never stale."""

import gc
import weakref

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from flows_cms.caching import ENTRY_OVERHEAD, BoundedCache
from flows_cms.drafts import review as reviewing
from flows_cms.drafts.review import review
from flows_cms.drafts.status import status, statuses
from flows_cms.models import Action, Case, Flow, Function, Message, Node, Subflow
from flows_cms.publishing import publish

from .drafts import load_as_fixture, report, reword, rolled_back, saying, store


def first(model, **values):
    row = model.objects.order_by("pk").first()
    for name, value in values.items():
        setattr(row, name, value)
    return row


def node(name):
    return Node.objects.get(name=name)


def new_message():
    return Message(node=node("sorry"), content="New")


def upsert(row, field):
    options = {"update_conflicts": True, "update_fields": [field], "unique_fields": ["id"]}
    type(row).objects.bulk_create([row], **options)


WRITES = {
    "save": lambda: first(Message, content="New").save(),
    "save subflow": lambda: first(Subflow, name="new").save(),
    "save case": lambda: first(Case, value="new").save(update_fields=["value"]),
    "create": lambda: node("sorry").actions.create(type="new"),
    "delete": lambda: first(Action).delete(),
    "delete global": lambda: Function.objects.filter(node=None).delete(),
    "delete related": lambda: node("sorry").messages.all().delete(),
    "update": lambda: Node.objects.filter(name="ask").update(name="new"),
    "update own filter": lambda: Case.objects.filter(value="sold_out").update(value="new"),
    "base manager": lambda: Message._base_manager.update(content="New"),
    "bulk_update": lambda: Message.objects.bulk_update([first(Message, role="x")], ["role"]),
    "bulk_create": lambda: Message.objects.bulk_create([new_message()]),
    "no ids back": lambda: Message.objects.bulk_create([new_message()], ignore_conflicts=True),
    "upsert": lambda: upsert(first(Message, content="New"), "content"),
    "deserializer": lambda: load_as_fixture(new_message()),
    "add": lambda: node("sorry").messages.add(first(Message)),
    "across by add": lambda: node("only").messages.add(first(Message)),
    "across by save": lambda: first(Message, node=node("only")).save(),
    "across by upsert": lambda: upsert(first(Message, node=node("only")), "node"),
    "import": lambda: store(saying("New")),
}


@pytest.mark.parametrize("write", WRITES)
def test_any_write_shows_at_once(flow, write):
    flows = [flow, store(saying("Hi"), "other").flow]

    def shown():
        listed = statuses(flows)
        return [(review(f).draft.served.digest, listed[f.pk].summary.digest) for f in flows]

    before = shown()
    WRITES[write]()
    assert before != shown() == [(each.draft().served.digest,) * 2 for each in flows]


def test_a_write_that_was_rolled_back_leaves_no_trace(flow):
    with rolled_back():
        reword(flow, "{{ broken-name }}")
        assert review(flow).problems
        assert statuses([flow])[flow.pk].summary.warnings
    assert review(flow).problems == []
    assert not statuses([flow])[flow.pk].summary.warnings


def test_a_change_of_bot_or_of_its_tools_shows_at_once(flow, settings):
    assert review(flow).problems == []
    settings.FLOWS_CMS = {}
    assert "unknown_bot" in [problem.code for problem in review(flow).problems]
    Flow.objects.update(bot="nobody")
    assert review(flow).bot.name == "nobody"
    Flow.objects.update(bot="shop")
    report("production", without=["place_order"])
    assert [problem.code for problem in review(flow).problems] == ["missing_tool"]
    report("production")
    assert review(flow).problems == []


def test_a_repeated_review_reads_no_rows(flow, django_assert_num_queries):
    cached = review(flow)
    with django_assert_num_queries(2):
        assert review(flow) is cached


def test_a_status_says_how_the_draft_and_the_bot_stand_to_each_label(flow):
    assert status(review(flow)).unpublished
    publish(flow)
    assert not status(review(flow)).unpublished
    reword(flow, "Second")
    publish(flow, "beta")
    report("beta", without=["place_order"])
    found = status(review(flow))
    assert found == statuses([flow])[flow.pk]
    assert [(each.label.name, each.differs, len(each.broken)) for each in found.live] == [
        ("production", True, 0),
        ("beta", False, 1),
    ]
    assert [str(c.key) for c in review(flow).changes_from(found.live[0].label.version)] == [
        "goodbye"
    ]


def test_statuses_take_the_same_queries_for_any_number(db, shop):
    def queries(count):
        flows = [store(saying(f"{count} {n}"), f"flow{n}").flow for n in range(count)]
        for each in flows:
            publish(each)
        for _visit in ("first", "second"):
            with CaptureQueriesContext(connection) as made:
                statuses(flows)
            yield len(made)

    first, second = queries(1)
    assert list(queries(8)) == [first, second]
    assert second < first


def test_old_reviews_are_let_go(db, shop, monkeypatch):
    monkeypatch.setattr(reviewing, "_reviews", BoundedCache(50_000))
    held = [weakref.ref(review(store(saying(f"{n:1000}"), f"f{n % 5}").flow)) for n in range(10)]
    gc.collect()
    assert [each() is not None for each in held] == [False] * 8 + [True] * 2


def test_the_cache_drops_what_was_used_longest_ago_and_skips_what_cannot_fit():
    cache = BoundedCache(2 * ENTRY_OVERHEAD)
    for key in "aab":
        cache.put(key, key, 0)
    cache.get("a")
    cache.put("c", "c", 0)
    assert cache.put("huge", "huge", 10**6) == "huge"
    assert [cache.get(key) for key in ("a", "b", "c", "huge")] == ["a", None, "c", None]
