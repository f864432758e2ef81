"""Loading and checking a flow, beside Pipecat."""

import json
from functools import partial

from loguru import logger
from pipecat import flows as pipecat

from flows_cms import registry
from flows_cms.core import BoundFlow, FlowConfig
from flows_cms.core.problems import errors
from flows_cms.core.reading import read_text
from flows_cms.core.writing import to_yaml
from flows_cms.drafts.status import version_problems
from flows_cms.models import Version

from . import flows, handlers
from .timing import at_least, at_most, race, table


def measure(engine):
    logger.remove()
    documents = {name: flows.document(**shape) for name, shape in flows.SHAPES.items()}
    table(
        "Reading and validating YAML",
        ["Flow", "Pipecat, ms", "÷ our `from_yaml`", "÷ the import's strict reader"],
        [[name, *reading(document)] for name, document in documents.items()],
    )
    table(
        "Both stages",
        ["Flow", "Ours, ms", "Pipecat ÷ ours"],
        [[name, *stages(document)] for name, document in documents.items()],
    )
    shapes = {"Usual": {}, "Long chain": {"chain": True}, "Dense branches": {"cases": 30}}
    table(
        "Both stages and pre-flight",
        ["Flow", "100 nodes, ms", "1,000, ms", "5,000, ms", "Time a node, 5,000 ÷ 100"],
        [[name, *growth(shape)] for name, shape in shapes.items()],
    )


def build(text):
    return pipecat.Flow(pipecat.FlowConfig.from_json(text), handlers=handlers)


def target(document):
    return 5 if len(document["nodes"]) >= 100 else None


def reading(document):
    text = to_yaml(document)
    readers = (pipecat.FlowConfig.from_yaml, FlowConfig.from_yaml, lambda t: read_text(t).config)
    for read in readers:
        assert read(text).model_dump(exclude_defaults=True) == document
    theirs, *ours = race(*(partial(read, text) for read in readers), rounds=3)
    return [theirs, *(at_least(theirs / ms, target(document)) for ms in ours)]


def stages(document):
    text = json.dumps(document)

    def bind():
        return BoundFlow(FlowConfig.from_json(text), handlers=handlers)

    for flow in (bind(), build(text)):
        assert flow.config.model_dump(exclude_defaults=True) == document
    ours, theirs = race(bind, partial(build, text))
    return [ours, at_least(theirs / ours, target(document))]


def growth(shape):
    manifest = registry.manifests()["bench"]
    texts = [json.dumps(flows.document(size, **shape)) for size in (100, 1000, 5000)]
    assert not errors(version_problems(Version(body=texts[0]), manifest))
    small, medium, large = race(
        *(lambda t=t: version_problems(Version(body=t), manifest) for t in texts), rounds=3
    )
    return [at_most(small, 30), medium, large, large / small / 50]
