"""Replaces private details in text with typed placeholders, such as [EMAIL_1]."""

from caseport.redaction.redactor import Redactor, Scope

__all__ = ["Redactor", "Scope"]
