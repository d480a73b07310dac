"""What all helpdesks share: one shape of ticket, and one way from a ticket to a row."""

from caseport_adapters.tickets.model import Message, Ticket, Unreadable
from caseport_adapters.tickets.rows import ticket_table
from caseport_adapters.tickets.source import TicketSource
from caseport_adapters.tickets.text import from_html, tidy, without_mail_trail

__all__ = [
    "Message",
    "Ticket",
    "TicketSource",
    "Unreadable",
    "from_html",
    "ticket_table",
    "tidy",
    "without_mail_trail",
]
