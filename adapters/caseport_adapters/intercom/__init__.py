"""Intercom conversations."""

from caseport.kit import Adapter
from caseport_adapters.intercom.source import IntercomSource

adapter: Adapter = Adapter(
    source=IntercomSource,
    settings={
        "action-text": "'public' takes what staff send with an assignment or a close as a reply.",
        "ai-answers": "'confirmed' lets an AI's answer be expected if the customer confirmed it.",
    },
    variables=["INTERCOM_API_KEY"],
    optional_variables=["INTERCOM_BASE_URL"],
)
