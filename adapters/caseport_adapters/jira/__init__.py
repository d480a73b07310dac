"""Jira Cloud and Data Center, with or without Service Management."""

from caseport.kit import Adapter, Context, Source
from caseport_adapters.jira.settings import SETTINGS


def _source(project: str, context: Context) -> Source:
    from caseport_adapters.jira.source import JiraSource

    return JiraSource(project, context)


adapter = Adapter(
    source=_source,
    settings=SETTINGS,
    variables=["JIRA_URL", "JIRA_EMAIL", "JIRA_API_TOKEN"],
    optional_variables=["JIRA_PERSONAL_TOKEN"],
)
