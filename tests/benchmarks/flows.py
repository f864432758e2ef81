"""Generated flows that pass every check."""

from random import Random

from flows_cms.access import Actor
from flows_cms.core import FlowConfig
from flows_cms.core.format.parts import NO_NOTES
from flows_cms.editing import FlowFile, import_flow
from flows_cms.publishing import publish

SHAPES = {
    "10 nodes": {"size": 10},
    "100 nodes": {"size": 100},
    "1,000 nodes": {"size": 1000},
    "100 long prompts": {"size": 100, "characters": 8000},
    "100 dense branches": {"size": 100, "cases": 30},
}
WORDS = (  # noqa: SIM905
    "ask the caller for a date and time then repeat it back slowly, before you confirm that "
    "their booking is right. If they are unsure offer to check what we have on file or help"
).split()


def document(size, *, characters=400, cases=2, chain=False, seed=0):
    """Each node has one message with a placeholder, three functions and one action.

    One function leads to the next node. The others lead anywhere or, in a ``chain``, there too.
    """
    random = Random(seed)

    def node(index):
        following = f"step_{min(index + 1, size - 1)}"

        def target():
            return following if chain else f"step_{random.randrange(size)}"

        words = " ".join(random.choices(WORDS, k=characters // 3))
        branch = {"field": "status", "cases": {f"case_{n}": target() for n in range(cases)}}
        action = {"type": "tts_say", "text": "One moment."}
        return {
            "task_messages": [
                {"role": "developer", "content": f"Help {{{{ caller }}}}: {words}"[:characters]}
            ],
            "functions": [
                {
                    "name": "move_on",
                    "transition_only": True,
                    "description": "The caller is ready for the next step.",
                    "transition_to": following,
                },
                {"name": "take_note", "transition_to": target()},
                {"name": "look_up", "transition_to": branch | {"default": following}},
            ],
            "post_actions": [action if index < size - 1 else {"type": "end_conversation"}],
        }

    return {"initial_node": "step_0", "nodes": {f"step_{n}": node(n) for n in range(size)}}


def store(slug, document, *, live=True):
    file = FlowFile(
        config=FlowConfig.model_validate(document), notes=NO_NOTES, slug=slug, bot="bench"
    )
    flow = import_flow(Actor.trusted(""), file, previewed=None).flow
    if live:
        publish(flow)
    return flow
