"""Follows each list of actions from mark to mark, and notices one that fails or stalls.

Pipecat runs a list in one task, so a task that ends between two marks has failed. A list has
stalled if it still waits when the line is silent and no handler is running. Pipecat is then waiting
for a frame that an interruption dropped, or that an empty ``tts_say`` never sent, and sending that
frame lets the call go on.
"""

import asyncio
from dataclasses import dataclass
from typing import Any

from pipecat.flows.actions import ActionFinishedFrame, FunctionActionFrame

from ..core.calls.records import Cause, Trouble, Visit
from .line import PhoneLine
from .log import CallLog, logger
from .probes import BUILT_IN, PRE_ACTIONS, ActionList, Step
from .rescue import Rescue


@dataclass(eq=False)
class Progress:
    """How far one run of a list has come."""

    listed: ActionList
    visit: Visit | None
    """The visit that the list begins, if it is a node's pre-actions."""

    position: int = 0
    handler_began: bool = False
    guard: asyncio.Task[None] | None = None

    @property
    def rest(self) -> list[dict[str, Any]]:
        return self.listed.actions[self.position :]

    @property
    def is_in_custom_action(self) -> bool:
        return self.rest[0]["type"] not in BUILT_IN

    @property
    def is_hanging_up(self) -> bool:
        return self.after_speech.get("type") == "end_conversation"

    @property
    def after_speech(self) -> dict[str, Any]:
        return next((action for action in self.rest if action["type"] != "tts_say"), {})


class ActionFollower:
    def __init__(self, log: CallLog, line: PhoneLine, rescue: Rescue, *, has_globals: bool) -> None:
        self._log, self._line, self._rescue, self._has_globals = log, line, rescue, has_globals
        self._runs: dict[object, Progress] = {}
        self._handlers_running = 0
        self._events = 0

    def reach(self, listed: ActionList, position: int) -> None:
        self._events += 1
        task = asyncio.current_task()
        if position == 0:
            visit = self._log.enter(listed.node["name"]) if listed.phase == PRE_ACTIONS else None
            if listed.actions and task:
                self._forget(task)
                run = self._runs[task] = Progress(listed, visit)
                run.guard = self._line.start(self._guard(run))
                task.add_done_callback(self.abandon)
        elif (known := self._runs.get(task)) and known.listed is listed:
            known.position, known.handler_began = position, False
            if not known.rest:
                self._forget(task)

    async def run_action(self, listed: ActionList, position: int, step: Step) -> None:
        """Run a ``function`` action. A failure is absorbed, since it would stall Pipecat 1.15."""
        for run in self._runs.values():
            run.handler_began |= run.listed is listed
        self._handlers_running += 1
        try:
            await step()
        except Exception:
            logger.exception("An action of node %r failed.", listed.node["name"])
            trouble = self._trouble(Cause.ACTION_FAILED, listed, position)
            if listed.phase == PRE_ACTIONS:
                await self._rescue.tell_llm(run=False)
            elif not _hangs_up(listed.actions):
                self._rescue_if_stranded(listed, trouble)
        finally:
            self._handlers_running -= 1
            self._events += 1

    def abandon(self, task: asyncio.Task[Any] | None) -> bool:
        """The task runs no more actions. Says whether that is because one has failed."""
        run = self._forget(task)
        if run is None or run.is_hanging_up or self._line.closed or (task and task.cancelled()):
            return False
        trouble = self._trouble(Cause.ACTION_FAILED, run.listed, run.position)
        if run.visit:
            self._log.retract(run.visit)
            self._rescue.start(trouble, hopeless=self._log.node is None)
        elif _hangs_up(run.rest):
            self._rescue.start(trouble, hopeless=True)
        else:
            self._rescue_if_stranded(run.listed, trouble)
        return True

    def _rescue_if_stranded(self, listed: ActionList, trouble: Trouble) -> None:
        """After a post-action, such as a transfer, that was the node's only way on."""
        if not listed.node.get("functions"):
            self._rescue.start(trouble, hopeless=not self._has_globals)

    async def _guard(self, run: Progress) -> None:
        noted = False
        while not run.is_hanging_up:
            events = self._events
            await self._line.fall_silent(lambda: self._handlers_running or run.is_in_custom_action)
            if events != self._events:
                continue
            if not noted:
                noted = bool(self._trouble(Cause.STALLED, run.listed, run.position))
            action = run.after_speech
            await self._line.worker.queue_frame(
                FunctionActionFrame(action=action, function=action["handler"])
                if action.get("type") == "function" and not run.handler_began
                else ActionFinishedFrame()
            )

    def _trouble(self, cause: Cause, listed: ActionList, position: int) -> Trouble:
        return self._log.trouble(cause, listed.node["name"], listed.place(position))

    def _forget(self, task: asyncio.Task[Any] | None) -> Progress | None:
        run = self._runs.pop(task, None)
        if run and run.guard and task:
            run.guard.cancel()
            task.remove_done_callback(self.abandon)
        return run


def _hangs_up(actions: list[dict[str, Any]]) -> bool:
    return any(action["type"] == "end_conversation" for action in actions)
