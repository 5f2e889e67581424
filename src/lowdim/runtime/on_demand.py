"""Fields that cost too much to fill for those who never look at them."""

from typing import Any


class OnDemand:
    """A dataclass field that may be set to a function, which runs when it is first wanted."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = f"_{name}"

    def __set__(self, instance: Any, value: Any) -> None:
        vars(instance)[self._key] = value

    def __get__(self, instance: Any, owner: type) -> Any:
        if callable(value := getattr(instance, self._key, None)):
            self.__set__(instance, value := value())
        return value
