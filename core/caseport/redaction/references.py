"""Tells when the words before a number make it an order number, an amount or the like."""

import re

from caseport.redaction.spans import cue

_REFERENCE = cue(
    "orders? invoices? tickets? case ref reference tracking shipment parcel transaction txn receipt"
    " booking confirmation po rma sku serial part item model imei ean upc isbn"
    " build version timestamp total amount"
    " bestellung bestellnummer rechnung rechnungsnummer commande facture pedido factura ordine"
)
# These may as well come before a person's phone or card, which is then written in groups.
_IDENTIFIER = cue("account customer id code error balance")
_PREFIX = re.compile(r"(?:[#$€£¥₹] ?|[a-z0-9]-)\Z")


def is_reference(before: str, number: str) -> bool:
    if _PREFIX.search(before[-2:]) or _REFERENCE.search(before):
        return True
    return number.isdigit() and bool(_IDENTIFIER.search(before)) and "card" not in before
