"""The failures that hoptrail expects. Each message gives the cause, then the remedy."""


class HoptrailError(Exception):
    """Something outside the user's input failed, such as a download or the disk. Exit status 1."""


class InputError(HoptrailError):
    """A file, question or option cannot be used as given. Exit status 2."""
