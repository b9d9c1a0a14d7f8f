"""Keeps those of the host's commands that outlast one engine."""

from readroom.core.items import Command, Configuration, HostState, Item, StateName


class HostSettings:
    """Holds the host's states and its changes to the options, so that a new engine or recording can be told them."""

    def __init__(self) -> None:
        self._states: dict[StateName, HostState] = {}
        self._configuration: Configuration | None = None

    def update(self, item: Item | None) -> None:
        """Takes note of an item, if it is a command that lasts."""
        if isinstance(item, HostState):
            self._states[item.name] = item
        elif isinstance(item, Configuration):
            self._configuration = self._configuration.followed_by(item) if self._configuration else item

    def is_on(self, name: StateName) -> bool:
        return name in self._states and self._states[name].on

    def commands(self) -> list[Command]:
        """Returns the commands that bring a new engine to these settings."""
        return [*self._states.values(), *([self._configuration] if self._configuration else [])]
