"""The parts of a thread that are read, as the API and the `gh` command give them."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import AliasChoices, AliasPath, AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

Node = TypeVar("Node")


class Payload(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Page(Payload, Generic[Node]):
    nodes: list[Node]
    has_next: bool = Field(validation_alias=AliasPath("pageInfo", "hasNextPage"))
    end: str | None = Field(validation_alias=AliasPath("pageInfo", "endCursor"))


class Repository(Payload):
    id: str
    is_private: bool


class Named(Payload):
    name: str


class Author(Payload):
    login: str
    name: str | None = None
    kind: str = Field("User", alias="__typename")


class Written(Payload):
    author: Author | None
    """None for a deleted account."""


class Comment(Written):
    body: str
    created_at: AwareDatetime
    is_minimized: bool
    author_association: str


class Thread(Written):
    id: str
    title: str
    body: str
    url: str | None = None
    repository_id: str | None = Field(None, validation_alias=AliasPath("repository", "id"))
    labels: list[Named] = Field(
        default_factory=list, validation_alias=AliasChoices(AliasPath("labels", "nodes"), "labels")
    )


class Issue(Thread):
    kind: Literal["Issue"] = Field("Issue", alias="__typename")
    state: str
    state_reason: str | None
    closed_at: AwareDatetime | None = None
    comments: Page[Comment]


class Discussion(Thread):
    kind: Literal["Discussion"] = Field(alias="__typename")
    updated_at: AwareDatetime
    closed_as: str | None
    category: Named
    answer: Comment | None
    others: list[Written] = Field(validation_alias=AliasPath("others", "nodes"))


class Found(Payload):
    node: Annotated[Issue | Discussion, Field(discriminator="kind")]
