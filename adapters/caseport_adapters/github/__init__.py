"""GitHub issues and answered Discussions."""

from caseport.kit import Adapter, Context, Source
from caseport_adapters.github.settings import SETTINGS


def _source(repository: str, context: Context) -> Source:
    from caseport_adapters.github.source import GitHubSource

    return GitHubSource(repository, context)


adapter = Adapter(
    source=_source,
    settings=SETTINGS,
    variables=["GH_TOKEN"],
    optional_variables=["GITHUB_GRAPHQL_URL"],
)
