"""``watch``: follows one call from node to node, and sends its record when it ends."""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any

import pipecat
from pipecat.flows import NO_RESPONSE, Flow, FlowError, FlowManager
from pipecat.frames.frames import CancelFrame, ErrorFrame, Frame
from pipecat.pipeline.llm_switcher import LLMSwitcher
from pipecat.services.llm_service import LLMService
from pipecat.utils.errors import ErrorCategory

from ..client import FetchedFlow, FlowClient
from ..core.calls.records import Cause, Ending
from ..core.format.parts import case_key
from ..core.manifest import release
from ..core.validation.preflight.versions import ANSWERS_EMPTY_RESULTS
from . import causes, probes
from .actions import ActionFollower
from .line import PhoneLine
from .log import CallLog, logger
from .probes import PRE_ACTIONS, ActionList, Step
from .rescue import APOLOGY, OnTrouble, Rescue

IGNORES_EMPTY_RESULTS = () < release(pipecat.__version__) < ANSWERS_EMPTY_RESULTS


def watch(
    cms: FlowClient,
    fetched: FetchedFlow,
    flow: Flow,
    manager: FlowManager,
    *,
    on_trouble: OnTrouble | None = None,
    reference: str | None = None,
    apology: str = APOLOGY,
) -> None:
    """Record the call that ``manager`` runs, and rescue it from dead air.

    Call it before ``manager.initialize``. ``on_trouble`` takes the place of the rescue.
    ``reference`` is stored with the call, to find it in the bot's logs. ``apology`` is spoken
    before hanging up on a call that cannot go on.
    """
    if not probes.is_watched(manager):
        watcher = Watcher(cms, CallLog(fetched, reference), flow, manager, on_trouble, apology)
        probes.listen(flow, manager, watcher)


class Watcher:
    def __init__(
        self,
        cms: FlowClient,
        log: CallLog,
        flow: Flow,
        manager: FlowManager,
        on_trouble: OnTrouble | None,
        apology: str,
    ) -> None:
        self._cms, self._log, self._manager = cms, log, manager
        self._line = PhoneLine(manager.worker, log.reply)
        self._rescue = Rescue(self._line, on_trouble, apology)
        self._actions = ActionFollower(
            log, self._line, self._rescue, has_globals=bool(flow.global_functions)
        )
        self.run_action = self._actions.run_action
        self._idle = False
        self._destination: Any = None
        """The node that a function has led to, until it begins."""

        self._guard: asyncio.Task[None] | None = None
        self._initialize = manager.initialize
        manager.initialize = self._begin  # type: ignore[method-assign]
        manager.worker.add_event_handler("on_pipeline_error", self._on_error)
        manager.worker.add_event_handler("on_idle_timeout", self._on_idle)
        manager.worker.add_event_handler("on_pipeline_finished", self._on_finished)

    def reach(self, actions: ActionList, position: int) -> None:
        if actions.phase == PRE_ACTIONS and position == 0:
            self._expect(None)
            self._idle = False
            if self._rescue.ending == Ending.HANDED_OVER:
                self._rescue.ending = None
        self._actions.reach(actions, position)

    async def run_function(self, written: Any, timeout: float | None, step: Step) -> Any:
        log, name, began = self._log, written.name, monotonic()
        visit, node = log.visit, log.node
        case = to = None
        try:
            result, destination = await step()
        except asyncio.CancelledError:
            if timeout and monotonic() - began >= timeout:
                log.trouble(Cause.TOOL_TIMED_OUT, node, name)
            raise
        except Exception as error:
            # Pipecat itself hands this to the LLM, and gives it a turn.
            log.trouble(causes.of_function(error, name), node, name)
            raise
        else:
            if not causes.is_json(result):
                self._rescue.start(log.trouble(Cause.NOT_JSON, node, name))
                return {"status": "error", "error": "The result could not be read."}, NO_RESPONSE
            if destination is NO_RESPONSE:
                return result, destination
            case = _case(written.transition_to, result)
            if destination:
                to = destination["name"]
                self._expect(destination)
            elif IGNORES_EMPTY_RESULTS and not (result or result is None):
                log.trouble(Cause.UNANSWERED, node, name)
                result = {"result": result}
            return result, destination
        finally:
            log.use(visit, name, case, to)

    async def _begin(self, initial_node: Any = None) -> None:
        """``manager.initialize``, except that a start node that fails is rescued."""
        await self._start(self._initialize, initial_node)

    async def _start(self, set_node: Callable[[Any], Awaitable[None]], node: Any) -> bool:
        try:
            await set_node(node)
        except FlowError as error:
            if not probes.is_probed(node):
                raise
            if set_node == self._initialize:
                # A manager that failed to initialize would refuse the node that on_trouble sets.
                await self._initialize()
            if not self._actions.abandon(asyncio.current_task()):
                cause, name = causes.of_node(error, node, self._manager.state)
                trouble = self._log.trouble(cause, node["name"], name)
                self._rescue.start(trouble, hopeless=self._log.node is None)
            return False
        return True

    def _expect(self, destination: Any) -> None:
        if self._guard:
            self._guard.cancel()
        self._destination = destination
        self._guard = None
        if destination:
            origin = self._manager.current_node
            self._guard = self._line.start(self._see_through(origin, destination))

    async def _see_through(self, origin: str | None, destination: Any) -> None:
        """Start a node that Pipecat should have started by now.

        Pipecat only logs why a node fails, so trying again is the way to learn it. No action has
        run, so none runs twice. If it works, the transition had been lost, and now it is made.
        """
        await self._line.fall_silent(self._line.awaits_function)
        self._destination = self._guard = None
        if self._manager.current_node not in (origin, self._log.node):
            return  # The bot's code has taken the call to a node of its own.
        if await self._start(self._manager.set_node_from_config, destination):
            self._log.trouble(Cause.STALLED, destination["name"])

    def _on_error(self, worker: object, frame: ErrorFrame) -> None:
        llm = frame.processor
        # An error of the application comes from a tool, and the LLM gets a turn to answer it.
        if frame.category == ErrorCategory.APPLICATION:
            return
        # A switcher reports as its own the failure of a service that it cannot replace.
        if isinstance(llm, LLMService | LLMSwitcher):
            trouble = self._log.trouble(Cause.LLM_FAILED, self._log.node)
            self._rescue.start(trouble, hopeless=not llm.is_usable)

    def _on_idle(self, worker: object) -> None:
        self._idle = True

    def _on_finished(self, worker: object, frame: Frame) -> None:
        if self._line.closed:
            return
        self._line.close()
        # The caller may have hung up in the moment before the rescue.
        node = None if self._line.awaits_function() else self._destination
        if node and (key := causes.missing_key(node, self._manager.state)):
            self._log.trouble(Cause.MISSING_KEY, node["name"], key)
        ending = Ending.BOT
        if isinstance(frame, CancelFrame):
            ending = Ending.IDLE if self._idle else Ending.CALLER
        try:
            self._cms.record(self._log.record(self._rescue.ending or ending))
        except ValueError as error:
            logger.warning("Call %s could not be recorded. %s", self._log.id, error)


def _case(target: Any, result: Any) -> str | None:
    """The case that matched, which is the flow's text and not the tool's."""
    if target is None or isinstance(target, str):
        return None
    key = case_key(result[target.field])
    return key if key in target.cases else None
