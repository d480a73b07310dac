"""The parts of Jira's replies that are read. All else is dropped as it arrives."""

from pydantic import AliasPath, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from caseport.kit import Json


class Payload(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class ServerInfo(Payload):
    base_url: str = Field(pattern=r"^https?://[\w.-]+(:\d+)?(/\S*)?$")
    deployment_type: str = ""


class Project(Payload):
    id: int
    project_type_key: str


class Named(Payload):
    name: str


class Status(Named):
    category: str = Field(validation_alias=AliasPath("statusCategory", "key"))


class User(Payload):
    account_id: str | None = None
    account_type: str | None = None
    key: str | None = None
    name: str | None = None
    display_name: str | None = None

    @property
    def id(self) -> str | None:
        return self.account_id or self.key or self.name

    @property
    def names(self) -> list[str]:
        return [name for name in (self.display_name, self.name) if name]


class Property(Payload):
    key: str
    value: Json = None


class Comment(Payload):
    id: int
    author: User | None = None
    body: Json = None
    rendered_body: str | None = None
    visibility: Json = None
    jsd_public: Json = None
    properties: list[Property] = Field(default_factory=list)

    @property
    def marked_internal(self) -> bool | None:
        """What Data Center's comment property says, if the comment has it."""
        for one in self.properties:
            if one.key == "sd.public.comment" and isinstance(one.value, dict):
                return str(one.value.get("internal")).lower() != "false"
        return None


class Comments(Payload):
    comments: list[Comment]
    total: int


class DeskComment(Payload):
    id: int
    public: Json = None


class DeskComments(Payload):
    values: list[DeskComment]
    is_last_page: bool


class Fields(Payload):
    summary: str
    status: Status
    project_id: int = Field(validation_alias=AliasPath("project", "id"))
    description: Json = None
    resolution: Named | None = None
    labels: list[str] | None = None
    security: Json = None
    reporter: User | None = None
    creator: User | None = None
    assignee: User | None = None
    comment: Comments | None = None


class Listed(Payload):
    id: int
    fields: Json = None
    key: str = ""
    rendered_fields: Json = None


class Issue(Payload):
    id: int
    key: str
    fields: Fields
    html: str | None = Field(None, validation_alias=AliasPath("renderedFields", "description"))


class CloudPage(Payload):
    issues: list[Listed]
    next_page_token: str | None = None
    is_last: bool | None = None
    warnings: list[Json] | None = None


class OffsetPage(Payload):
    issues: list[Listed]
    start_at: int
    total: int
    warning_messages: list[Json] | None = None
