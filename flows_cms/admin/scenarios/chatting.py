"""Talking to a draft or a version. The page carries the chat, which stored answers play again."""

import json
import secrets
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.text import Truncator, normalize_newlines
from django.utils.translation import gettext as _
from pydantic import ValidationError

from ...conf import LLMSettings
from ...core.format.storable import parse_json
from ...core.graph.links import FlowGraph
from ...core.manifest import Handler
from ...core.problems import FlowError
from ...core.reading.scenarios import read_mapping
from ...core.rehearsal.chat import Chat
from ...core.rehearsal.conversation import Conversation, link_taken
from ...core.rehearsal.playing import Play
from ...core.rehearsal.recording import scenario_of_chat
from ...core.rehearsal.request import LLMCall
from ...core.rehearsal.scenario import MAX_TEXT
from ...core.rehearsal.suggesting import suggested_results, suggested_state
from ...operations import seal
from ...scenarios.asking import Take, drive, web_thread
from ...scenarios.running import forget_old, require_llm_user
from ...scenarios.saving import free_name
from ..map import Mark, draw
from ..pages.history import SourcePage
from .base import TestbedPage
from .editing import save_recording
from .forms import YAMLMapping
from .streaming import Update, stream, wants_stream

STORES = "stores:"


class ChatPage(TestbedPage, SourcePage):
    llm: LLMSettings

    def get(self, request: HttpRequest) -> HttpResponseBase:
        require_llm_user(self.actor, self.flow.bot)
        if self.testbed.llm is None:
            return self.render("no_llm", title=_("Chat"))
        self.llm = self.testbed.llm
        chat, refused = self._carried(), ""
        if wants_stream(request):
            return stream(request, _words(self._take(chat)))
        try:
            chat = self._after_button(chat)
            if "save" in request.POST:
                return self._save(chat)
        except FlowError as error:
            refused = self.explain(error).removeprefix("- ")
        content = self._content(chat)
        if content != chat.content or "again" in request.POST:
            chat = chat.again(content, secrets.token_hex(8))
        take = self._take(chat)
        if "ask" in request.POST:
            try:
                with web_thread():
                    list(drive([take]))
            except FlowError as error:
                refused = str(error)
        return self._show(chat, take, refused)

    post = get

    def _carried(self) -> Chat:
        try:
            chat = Chat.model_validate_json(self.request.POST.get("chat") or "{}")
        except ValidationError:
            raise FlowError(_("The chat could not be read. Start it again.")) from None
        if "chat" not in self.request.POST:
            forget_old()
            return chat.with_script(**{name: self.parameter(name) for name in ("start", "variant")})
        return chat

    def _content(self, chat: Chat) -> str:
        script = chat.script
        return seal(self.testbed.digest(script.variant), script.start, script.state)

    def _take(self, chat: Chat) -> Take:
        play = Play(self.testbed.stage(chat.script.variant), chat.script, pauses=True)
        take = Take(play, self.llm, chat.salt)
        take.catch_up()
        return take

    def _after_button(self, chat: Chat) -> Chat:
        posted = self.request.POST
        if "say" in posted and (line := self.parameter("line").strip()):
            return chat.with_line(normalize_newlines(line))
        if "back" in posted:
            return chat.before_turn(self._take(chat).play.number)
        if "set_up" in posted:
            variant = self.parameter("variant_name").strip()
            self.testbed.stage(variant)
            return chat.with_script(
                start=self.parameter("start_at").strip(),
                variant=variant,
                state=read_mapping(_("State"), self.parameter("state")),
            )
        if "stand_in" in posted:
            play = self._take(chat).play
            if play.awaited and play.awaited.name == posted["stand_in"]:
                return chat.with_stand_in(play.number, play.awaited.name, self._stand_in())
        return chat

    def _stand_in(self) -> dict[str, Any]:
        result = self.parameter("typed_result").strip() or self.parameter("result") or "null"
        state: dict[str, Any] = {
            name.removeprefix(STORES): normalize_newlines(text)
            for name in self.request.POST
            if name.startswith(STORES) and (text := self.parameter(name))
        }
        state |= read_mapping(_("Other state"), self.parameter("other_state"))
        stays = "no_response" in self.request.POST
        return {"result": parse_json(result), "state": state, "no_response": stays}

    def _save(self, chat: Chat) -> HttpResponse:
        take = self._take(chat)
        if self._content(chat) != chat.content or not _is_at_rest(take):
            raise FlowError(_("Nothing was saved, as the chat has changed. Look at it again."))
        scenario = scenario_of_chat(self.parameter("name").strip(), take.play)
        return save_recording(self, scenario)

    def _show(self, chat: Chat, take: Take, refused: str) -> HttpResponse:
        play, script = take.play, chat.script
        call, graph = play.conversation, FlowGraph(play.stage.flow)
        if take.request is None:
            chat = chat.model_copy(update={"shown": play.turns})
        visited = {e.at.key: Mark(tone="good") for e in call.events} if call else {}
        first_line = next((turn.caller for turn in script.turns if turn.caller), _("The greeting"))
        subject = self.at or _("the draft")
        return self.render(
            "chat",
            title=_("Chat with %s") % subject,
            chat=chat.model_dump_json(exclude_defaults=True),
            script=script,
            pairs=list(zip_longest(play.turns, chat.earlier[: len(script.turns)])),
            compares=bool(chat.earlier),
            urls={name: self.places.node(graph.runtime_nodes[name].key) for name in call.route}
            if call
            else {},
            call=call,
            failure=play.failure,
            is_due=take.request is not None,
            is_at_rest=_is_at_rest(take),
            refused=refused,
            typed=self.request.POST if refused else {},
            awaited=play.awaited and call and self._awaited(play, play.awaited, call),
            name=free_name(self.flow, Truncator(" ".join(first_line.split())).chars(60)),
            state=YAMLMapping().prepare_value(script.state),
            nodes=graph.runtime_nodes,
            variants=self.testbed.edition.values.variants,
            model=self.llm.model,
            caveats=self.testbed.caveats,
            max_text=MAX_TEXT,
            drawing=draw(
                graph,
                nodes=visited | ({call.current.key: Mark(_("now"), "changed")} if call else {}),
                links={link.path: Mark(tone="good") for link in call.links} if call else {},
                centre=call.current.key if call else None,
            ),
        )

    def _awaited(self, play: Play, made: LLMCall, call: Conversation) -> dict[str, Any]:
        """What the form that stands in for a tool is filled with."""
        name = made.name
        offer, tool = call.offer(name), self.testbed.manifest.handlers.get(name, Handler())
        used = [each for turn in play.scenario.turns for each in turn.tools.get(name, ())]
        results = [*(each.result for each in used), *suggested_results(offer.function, tool)]
        arguments = parse_json(made.arguments.strip() or "{}")
        choices = {}
        for result in results:
            try:
                link = link_taken(offer, result)
            except FlowError:
                continue
            choices[json.dumps(result, ensure_ascii=False)] = link and (link.target or _("return"))
        stores = suggested_state(tool, arguments, call.state)
        return {
            "name": name,
            "arguments": json.dumps(arguments, ensure_ascii=False),
            "results": list(choices.items()),
            "stores": [(k, self.request.POST.get(STORES + k, text)) for k, text in stores.items()],
            "may_stay": tool.may_stay,
        }


def _is_at_rest(take: Take) -> bool:
    """Whether every line has been answered, with nothing amiss."""
    return not (take.request or take.play.awaited or take.play.failure)


def _words(take: Take) -> Iterator[Update]:
    for event in drive([take]):
        if isinstance(event, str):
            yield {"words": event}
    if (failure := take.play.failure) and failure.kind == "error":
        raise FlowError(failure.happened)
