"""The GraphQL that is sent. Whatever a user gives travels as a variable."""

_AUTHOR = "fragment author on Actor { __typename login ... on User { name } }"
_PAGE = "pageInfo { hasNextPage endCursor }"
_COMMENT = "body createdAt isMinimized authorAssociation author { ...author }"
_THREAD = """
  __typename id url title body updatedAt author { ...author } repository { id }
  labels(first: 100) { nodes { name } }
"""
# Each kind has its own type of stateReason, so in one query they need different names.
_ISSUE = f"""fragment issue on Issue {{
  {_THREAD} state stateReason closedAt
  comments(first: 50) {{ {_PAGE} nodes {{ {_COMMENT} }} }}
}}"""
_DISCUSSION = f"""fragment discussion on Discussion {{
  {_THREAD} closedAs: stateReason category {{ name }} answer {{ {_COMMENT} }}
  others: comments(first: 100) {{ nodes {{ author {{ ...author }} }} }}
}}"""

REPOSITORY = """query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { id isPrivate }
}"""

ISSUES = f"""query(
  $owner: String!, $name: String!, $since: DateTime, $first: Int!, $after: String
) {{
  parent: repository(owner: $owner, name: $name) {{
    page: issues(
      first: $first, after: $after, filterBy: {{ since: $since }},
      orderBy: {{ field: UPDATED_AT, direction: ASC }}
    ) {{ {_PAGE} nodes {{ ...issue }} }}
  }}
}} {_ISSUE} {_AUTHOR}"""

DISCUSSIONS = f"""query($owner: String!, $name: String!, $first: Int!, $after: String) {{
  parent: repository(owner: $owner, name: $name) {{
    page: discussions(
      first: $first, after: $after, orderBy: {{ field: UPDATED_AT, direction: DESC }}
    ) {{ {_PAGE} nodes {{ ...discussion }} }}
  }}
}} {_DISCUSSION} {_AUTHOR}"""

COMMENTS = f"""query($id: ID!, $first: Int!, $after: String) {{
  parent: node(id: $id) {{ ... on Issue {{
    page: comments(first: $first, after: $after) {{ {_PAGE} nodes {{ {_COMMENT} }} }}
  }} }}
}} {_AUTHOR}"""

THREAD = f"""query($id: ID!) {{
  node(id: $id) {{ ...issue ...discussion }}
}} {_ISSUE} {_DISCUSSION} {_AUTHOR}"""
