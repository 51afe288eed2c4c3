"""Keeping secrets in URLs out of files and messages that people share."""

import re

_URL = re.compile(r"([a-zA-Z][\w+.-]{0,30}://)(\S+)")


def without_credentials(text: object) -> str:
    """Text whose URLs have lost their user, password and query, where signatures and keys go."""
    return _URL.sub(_public_url, str(text))


def _public_url(found: re.Match[str]) -> str:
    scheme, rest = found.groups()
    place, *query = re.split("[?#]", rest, maxsplit=1)
    closing = rest[len(rest.rstrip("'\"),.:")) :]  # belongs to the sentence around the URL
    if query and "@" in query[0]:  # either side of the "?" may be part of a password
        return f"{scheme}***{closing}"
    _, at, place = place.rpartition("@")
    return f"{scheme}{'***@' if at else ''}{place}{f'?***{closing}' if query else ''}"
