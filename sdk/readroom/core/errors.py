"""Declares what readroom raises. Each message names the cause and what to do about it."""


class ReadroomError(Exception):
    """Is the base of every error that readroom raises on purpose."""


class InputError(ReadroomError, ValueError):
    """Says that a file, an array or an option can't be used."""


class DeviceError(ReadroomError):
    """Says that a camera, a stream or a microphone can't be opened."""


class ModelError(ReadroomError):
    """Says that a model can't be fetched or loaded."""


class MissingExtra(ReadroomError):
    """Says that an optional part is not installed."""


class MediaWarning(UserWarning):
    """Warns that part of a file could not be read. The rest was used."""
