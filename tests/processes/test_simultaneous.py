import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random
from threading import Barrier

from .deployment import PATIENCE, Refusal
from .marked import exported, importing, marked
from .staff import Form, Staff, node_page, publish_page

PEOPLE = range(4)
ROUNDS = range(4)
PROMPT = "messages-0-content"


def at_once(jobs):
    """Start the jobs together. Gives each one's result, or its ``Refusal``."""
    jobs = list(jobs)
    start = Barrier(len(jobs), timeout=PATIENCE)

    def run(job):
        start.wait()
        try:
            return job()
        except Refusal as refusal:
            return refusal

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def consoles(site, people=PEOPLE):
    """Processes that have finished starting, so that their commands really overlap."""
    started = [site.console() for _ in people]
    at_once(partial(console, "flows_key", "list") for console in started)
    return started


def prompts(document):
    return [node["task_messages"][0]["content"] for node in document["nodes"].values()]


def assert_one_unbroken_history(site):
    versions = sorted(site.rows("Version"), key=lambda version: version["pk"])
    assert [version["number"] for version in versions] == list(range(1, len(versions) + 1))
    live = {}
    for move in sorted(site.rows("LabelMove"), key=lambda move: move["pk"]):
        assert move["previous"] == live.get(move["label"])
        live[move["label"]] = move["version"]
    assert live == {label["name"]: label["version"] for label in site.rows("Label")}


def test_simultaneous_imports_and_publishes_each_take_effect_whole(each_site):
    site, processes = each_site, consoles(each_site)

    created = at_once(partial(processes[n], *importing(site, n)) for n in PEOPLE)
    [winner] = [n for n in PEOPLE if not isinstance(created[n], Refusal)]
    assert all("already a flow" in str(created[n]) for n in PEOPLE if n != winner)
    assert exported(site) == marked(winner)

    outputs = at_once(
        partial(processes[n], "flows_publish", "steps", f"--label=l{n % 2}") for n in PEOPLE
    )
    assert all("version 1 " in str(output) for output in outputs)

    for round in ROUNDS:
        marks = [f"{round}-{n}" for n in PEOPLE]
        outputs = at_once(
            partial(processes[n], *importing(site, marks[n]), "--replace", "--publish")
            for n in PEOPLE
        )
        for mark, output in zip(marks, outputs, strict=True):
            number = re.search(r"version (\d+) is live", str(output))[1]
            assert exported(site, "--at", number) == marked(mark)
        assert exported(site) == exported(site, "--at=production")
    assert len(site.rows("Version")) == 1 + len(ROUNDS) * len(PEOPLE)
    assert_one_unbroken_history(site)


def test_simultaneous_work_in_the_admin_loses_nothing(each_site):
    site = each_site
    site.manage(*importing(site, "start"), "--publish")
    staff = Staff(site.serve(workers=3))
    [console] = consoles(site, range(1))
    pages = [node_page(site, f"step_{n}") for n in PEOPLE]

    def saving(page, text):
        return partial(staff.submit, page, staff.open(page) | {PROMPT: text})

    # On one node, one save wins and the others get their words back.
    for round in ROUNDS:
        texts = [f"same-{round}-{n}" for n in PEOPLE]
        responses = at_once(saving(pages[0], text) for text in texts)
        assert max(response.status for response in responses) < 500
        [winner] = [n for n in PEOPLE if responses[n].status == 302]
        assert prompts(exported(site))[0] == texts[winner]
        for n in set(PEOPLE) - {winner}:
            assert texts[n] in responses[n].text

    # On different nodes they all win, whoever publishes meanwhile.
    page = publish_page(site, "steps")
    for round in ROUNDS:
        texts = [f"own-{round}-{n}" for n in PEOPLE]
        publishing = partial(staff.submit, page, staff.open(page))
        *saves, first, second, command = at_once(
            [
                *map(saving, pages, texts),
                publishing,
                publishing,
                partial(console, "flows_publish", "steps", "--label=staging"),
            ]
        )
        assert [response.status for response in saves] == [302] * len(PEOPLE)
        assert max(first.status, second.status) < 500
        assert "live on staging" in str(command)
        assert prompts(exported(site))[: len(PEOPLE)] == texts
    assert_one_unbroken_history(site)

    # A save that meets an import is refused, or is in the draft that the import kept.
    for round in ROUNDS:
        text = f"racing-{round}"
        replacing = partial(console, *importing(site, round), "--replace")
        response, output = at_once([saving(pages[0], text), replacing])
        assert "draft replaced" in str(output)
        assert exported(site) == marked(round)
        if response.status == 302:
            assert any(text in change["old"] for change in site.rows("KeptChange"))
        else:
            assert response.status < 500
            assert text in response.text


def test_mixed_work_with_deletions_never_fails_or_deadlocks(each_site):
    site = each_site
    site.manage(*importing(site, "start"))
    server = site.serve(workers=3, DJANGO_SETTINGS_MODULE="tests.processes.atomic_settings")
    staff, flows = Staff(server), "/admin/flows_cms/flow/"
    original = site.row("Flow", slug="steps")["pk"]

    def attempt(path, **changes):
        """Open a page and send its form, unless its flow has gone."""
        page = staff.visit(path)
        if page.status == 200 and 'method="post"' in page.text.partition('id="content"')[2]:
            page = staff.submit(path, Form(page.text).fields | changes)
        assert page.status < 500, path
        return page

    def work(number):
        random = Random(number)
        for turn in range(12):
            ids = re.findall(r'name="_selected_action" value="(\d+)"', staff.read(flows))
            one = f"{flows}{random.choice(ids)}"
            doomed = [pk for pk in random.sample(ids, len(ids)) if int(pk) != original]
            match random.randrange(6):
                case 0 | 1:
                    attempt(f"{flows}{original}/duplicate/", slug=f"copy-{number}-{turn}")
                case 2:
                    attempt(f"{one}/publish/")
                    attempt(f"{one}/unpublish/")
                case 3:
                    attempt(f"{one}/change/", notes=f"{number}-{turn}")
                case 4:
                    attempt(f"{flows}find/?q=start&replacement=start.&preview=1")
                case 5 if doomed:
                    chosen = {"_selected_action": doomed[0], "ids": ",".join(doomed)}
                    page = attempt(flows, action="delete_selected", index=0, **chosen)
                    if "This is final" in page.text:
                        assert staff.submit(flows, Form(page.text).fields).status < 500

    at_once(partial(work, number) for number in range(6))
    assert site.rows("KeptDraft")
