"""The user-facing exception type."""


class SopaError(Exception):
    """An error that the user can fix. Its message is one line and describes the fix."""
