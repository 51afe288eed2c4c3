"""The errors and warnings that users are meant to read."""


class UserError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""


class DamagedStoreError(UserError):
    """A part of a store is missing or fails its checksum."""


class DesignWarning(UserWarning):
    """The analysis will run, but cannot answer the question as it was put."""
