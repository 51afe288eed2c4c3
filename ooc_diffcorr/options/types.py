"""The kinds of thing that users pass in."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Protocol, TypeAlias, Union

if TYPE_CHECKING:
    import distributed
    import pandas as pd


class Shaped(Protocol):
    """A matrix in memory: a Dataset, DataFrame, AnnData, or NumPy, SciPy or Dask array."""

    @property
    def shape(self) -> tuple[object, ...]: ...


class RunningCluster(Protocol):
    """Any of Dask's cluster objects."""

    @property
    def scheduler_address(self) -> str: ...


class Writable(Protocol):
    """A result."""

    def write(self, target: str) -> None: ...


Location: TypeAlias = str | os.PathLike[str]
MatrixSource: TypeAlias = Location | Shaped
SheetSource: TypeAlias = Union[Location, "pd.DataFrame", "pd.Series"]
ClusterSource: TypeAlias = Union[Location, RunningCluster, "distributed.Client"]
GeneList: TypeAlias = Location | Iterable[str | int]
PairList: TypeAlias = Union[Location, Iterable[Iterable[str | int]], "pd.DataFrame"]
GeneSets: TypeAlias = Location | Iterable[Location] | Mapping[str, Iterable[str]]
