"""`intercom:NAME`."""

import re
from collections.abc import Iterator

from caseport.kit import Context, SourceError, Table, UsageError
from caseport_adapters.intercom.thread import Conversation, Heading, ThreadReader
from caseport_adapters.intercom.workspace import App, Workspace
from caseport_adapters.tickets import Ticket, TicketSource

_OVERLAP = 3600
"""Seconds that each run reads again, since the search can lag behind."""


class IntercomSource(TicketSource):
    """The token chooses the workspace. The name is only what targets know it by."""

    tool = "intercom"
    _app: App

    def __init__(self, name: str, context: Context) -> None:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise UsageError("Give the workspace a short name of your choice, as in intercom:acme.")
        super().__init__(name, context)
        self._reader = ThreadReader(
            action_text_is_public=bool(context.setting("action-text", "public")),
            takes_confirmed_ai_answers=bool(context.setting("ai-answers", "confirmed")),
        )
        self._workspace = Workspace(context)

    def read(self) -> Table:
        table = super().read()
        if left_out := sum(self._reader.left_out.values()):
            table.notes.append(
                f"Texts that staff sent with an action, such as a close, were left out: "
                f"{left_out:,}. If your customers see those, pass --set action-text=public."
            )
        return table

    def changed(self) -> Iterator[Ticket]:
        self._app, now = self._workspace.identify()
        last = self.window.last_cursor
        if last and last["workspace"] != self._app.id:
            raise SourceError(
                f"{self.name} has been the workspace {last['workspace']}, but the token is for "
                f"{self._app.id}. Use the first one's token, or give this one another name."
            )
        after = int(self.window.since.timestamp())
        if cursor := self.window.cursor:
            after = max(after, cursor["until"] - _OVERLAP)
        for heading in self._workspace.updated(after, now):
            yield self._described(Ticket(heading.id), heading)
        if held := self.window.held:
            gone = self._workspace.deleted(after)
            yield from (Ticket(id, deleted=True) for id in gone if id in held)
        self.cursor = {"workspace": self._app.id, "until": now}

    def by_id(self, id: str) -> Ticket:
        conversation = self._workspace.conversation(id)
        return self._described(Ticket(id, native=conversation), conversation)

    def read_thread(self, ticket: Ticket) -> None:
        conversation: Conversation = ticket.native or self._workspace.conversation(ticket.id)
        self._described(ticket, conversation)  # It may have been reopened since the search.
        if self._workspace.is_shared(conversation):
            self._reader.add_thread(ticket, conversation)
        else:
            ticket.skip, ticket.messages = "it is a ticket that the customer cannot see", []

    def _described(self, ticket: Ticket, heading: Heading) -> Ticket:
        ticket.status, ticket.resolved = heading.state, heading.state == "closed"
        ticket.tags, ticket.url = [tag.name for tag in heading.tags], self._app.link(heading.id)
        return ticket
