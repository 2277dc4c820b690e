"""The base of a backend that takes options."""

import copy
from abc import abstractmethod
from collections.abc import Collection
from types import MappingProxyType
from typing import Any

import numpy as np

from psvopt.backends.interface import Backend, cause_of
from psvopt.backends.options import Options, require_known
from psvopt.errors import BackendError
from psvopt.modeling.problem import Problem


class Configurable(Backend):
    """A backend with options. A subclass gives `option_names`, and reads `options` and `log`.

    Attributes
    ----------
    options : dict
        The settings that the user gave.
    log : bool
        Whether to write the solver's output to `sys.stdout`.

    Examples
    --------
    >>> from psvopt.backends import get_backend
    >>> get_backend("highs").with_options({"solver": "ipm"}).options
    {'solver': 'ipm'}
    """

    options: Options = MappingProxyType({})
    log: bool = False

    @abstractmethod
    def option_names(self) -> Collection[str]:
        """The options that the solver has.

        Returns
        -------
        collection of str
        """

    def check_options(self) -> None:
        """Try the values of `options` on the solver. By default all are accepted.

        Raises
        ------
        BackendError
            If the solver refuses one.
        """

    def with_options(self, options: Options, log: bool = False) -> Backend:
        """A copy with these `options` added to its own.

        Parameters
        ----------
        options : dict
            Each name must be among `option_names`.
        log : bool

        Returns
        -------
        Backend
        """
        require_known(self.name, options, self.option_names())
        configured = copy.copy(self)
        plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in options.items()}
        configured.options, configured.log = {**self.options, **plain}, log or self.log
        if options:
            configured.check_options()
        return configured


def require_working(backend: Configurable, **kind: Any) -> None:
    """For a solver that judges the values of its options only when it runs, on this `kind`."""
    quiet = copy.copy(backend)
    quiet.log = False
    try:
        quiet.solve(Problem([1], [[1]], row_lower=1, **kind))
    except Exception as error:
        said = f"the backend {backend.name!r} fails with the options {backend.options}"
        raise BackendError(f"{said}: {cause_of(error)}") from error
