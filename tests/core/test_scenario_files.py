import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core.reading import ReadError, flow_files
from flows_cms.core.reading.scenarios import read_scenarios
from flows_cms.core.rehearsal.scenario import Scenario, scenarios_to_yaml

FILE = """\
scenarios:
  - name: A brake repair is priced
    variant: leeds
    state: {caller: {first_name: Sam}}
    turns:
      - caller: My brakes squeak.
        tools:
          quote_repair: {result: {priced: true}, state: {repair: {job: brakes, price: 35}}}
        expect:
          calls: [quote_repair]
          node: quote
          says: ["35"]
          never_says: [free]
          judge: Gives the price before asking for a day.
"""


def read(text):
    return read_scenarios("a.scenarios.yaml", text.encode())


def test_the_documented_file_is_read():
    [turn] = read(FILE)[0].turns
    assert turn.stand_in("quote_repair", []).state == {"repair": {"job": "brakes", "price": 35}}
    assert (turn.expect.calls, turn.expect.says) == (["quote_repair"], ["35"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read(encoding):
    assert read_scenarios("a.yaml", FILE.replace("\n", "\r\n").encode(encoding)) == read(FILE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["35"]', "[35]", "line 12: Turn 1: 'says' must be text. Put it in quotes."),
        ("never_says", "never_say", "line 13: Turn 1: 'never_say' is not a key"),
        ("node: quote", "says: []", "line 12: The key 'says' is a duplicate"),
        ("name: A brake repair is priced", "start: x", "line 2: 'name' is missing."),
        ("[free]", '[" "]', "line 13: Turn 1: Give a word or a phrase"),
        ("price: 35", "price: 2024-01-01", "line 8: JSON cannot hold a date"),
        ("scenarios:", "scenario:", "line 1: A file of scenarios has one key"),
        ("a day.\n", "a day.\n      - {}\n", "line 2: Words can be tested only if"),
        ("a day.\n", "a day.\n" + FILE.split("\n", 1)[1], "line 15: There is already a scenario"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_with_its_line(old, new, message):
    with pytest.raises(ReadError) as raised:
        read(FILE.replace(old, new))
    [problem] = raised.value.problems
    assert problem.message.startswith(f"a.scenarios.yaml, {message}")


text = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=100)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(text, inner, max_size=2),
    max_leaves=4,
)
states = st.dictionaries(text, values, max_size=2)
stand_in = st.fixed_dictionaries({}, optional={"result": values, "state": states})
turn = st.fixed_dictionaries(
    {"caller": text},
    optional={
        "tools": st.fixed_dictionaries({"tool": st.lists(stand_in, min_size=1, max_size=2)}),
        "expect": st.fixed_dictionaries({}, optional={"calls": st.just([]), "node": text}),
    },
)


@settings(max_examples=60)
@given(st.lists(turn, min_size=1, max_size=2), states)
def test_what_is_written_is_read_back_and_written_the_same(turns, state):
    scenarios = [Scenario(name="no", turns=turns, state=state)]
    written = scenarios_to_yaml(scenarios)
    assert read(written) == scenarios
    assert scenarios_to_yaml(read(written)) == written


def test_a_folder_does_not_take_scenarios_for_a_flow(tmp_path):
    for name in "a.yaml", "a.scenarios.yaml":
        (tmp_path / name).write_text("")
    assert flow_files(tmp_path) == [tmp_path / "a.yaml"]
