"""Loading and checking a flow, beside Pipecat."""

import gc
import json
from functools import partial

from loguru import logger
from pipecat import flows as pipecat

from flows_cms.core import BoundFlow, FlowConfig
from flows_cms.core.writing import to_yaml

from . import flows, handlers
from .report import as_fast
from .timing import race


def measure(engine):
    logger.remove()
    for compare in reading, stages:
        for name, shape in flows.SHAPES.items():
            if shape["size"] >= 100:
                compare(name, flows.document(**shape))


def build(text):
    return pipecat.Flow(pipecat.FlowConfig.from_json(text), handlers=handlers)


def reading(name, document):
    text, readers = to_yaml(document), (FlowConfig.from_yaml, pipecat.FlowConfig.from_yaml)
    assert FlowConfig.from_yaml(text).model_dump(exclude_defaults=True) == document
    ours, theirs = race(
        *(partial(read, text) for read in readers), before=gc.collect, seconds=0, rounds=3
    )
    as_fast(f"Reading YAML, {name}", ours, "Pipecat", theirs, at_least=5)


def stages(name, document):
    text = json.dumps(document)

    def bind():
        return BoundFlow(FlowConfig.from_json(text), handlers=handlers)

    for flow in (bind(), build(text)):
        assert flow.config.model_dump(exclude_defaults=True) == document
    ours, theirs = race(bind, partial(build, text), before=gc.collect, seconds=0)
    as_fast(f"Both stages, {name}", ours, "Pipecat", theirs, at_least=5)
