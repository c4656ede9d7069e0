import typing as t
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias, TypeVar, overload

if TYPE_CHECKING:
    from collections.abc import Sequence

Handler = t.Callable[["Shape", int], t.Optional["Shape"]]
Mode: TypeAlias = Literal["flat", "deep"]
Size = int | float
T = TypeVar("T", bound="Shape", covariant=True)
Name = t.NewType("Name", str)


class Shape(Protocol):
    sides: "Sequence[int]"

    @overload
    def scale(self, by: Literal[1], exact: bool = True) -> "Shape": ...
    @overload
    def scale(self, by: int or float, exact: bool = False) -> "Shape | None": ...
