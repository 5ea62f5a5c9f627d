"""The one error that users are meant to see."""


class CleanseError(Exception):
    """The job can't be done. The message gives the cause, the place and the next step."""
