"""What readroom raises. Each message names the cause and what to do about it."""


class ReadroomError(Exception):
    """The base of every error that readroom raises on purpose."""


class InputError(ReadroomError, ValueError):
    """A file, array or option that can't be used."""


class DeviceError(ReadroomError):
    """A camera, stream or microphone that can't be opened."""


class ModelError(ReadroomError):
    """A model that can't be fetched or loaded."""


class MissingExtra(ReadroomError):
    """An optional part that is not installed."""


class MediaWarning(UserWarning):
    """Part of a file could not be read. The rest was used."""
