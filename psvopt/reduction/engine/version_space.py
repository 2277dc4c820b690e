"""The version space of some rows, against which any rows can be tested."""

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.backends import Outcome
from psvopt.proofs.rows.pair import Pair
from psvopt.reduction.frames import polyhedron, whitening
from psvopt.reduction.settings import Settings
from psvopt.solving.batch import solve_many

_CUTOFF = 1 + 1e-11


class VersionSpace:
    """`formulations.version_space` of the whitened members, whose rows are also the objectives."""

    def __init__(self, pair: Pair, members: Ints) -> None:
        self.pair, self.members = pair, members
        self._centre, self._transform = whitening(pair.features(members))
        self._Z = self._constraints(members)
        self._problem = polyhedron(self._Z, np.ones(len(members)))

    def test(self, rows: Ints, settings: Settings) -> tuple[Ints, Ints, Floats]:
        """Minimise each row's own constraint. Return the outcomes, and leads for both proofs.

        Those are the supports of the rows whose minimum is above 1, and the normals of the rest.
        """
        objectives = self._Z if np.array_equal(rows, self.members) else self._constraints(rows)
        claims = solve_many(self._problem, objectives, settings.backend, _CUTOFF, settings.threads)
        used = (claims.supports >= 0) & (claims.outcomes == int(Outcome.OPTIMAL))[:, None]
        supports = np.where(used, self.members[claims.supports], -1)
        return claims.outcomes, supports, claims.points[:, :-1] @ self._transform.T

    def _constraints(self, rows: Ints) -> Floats:
        Z = np.ones((len(rows), len(self._centre) + 1))
        Z[:, :-1] = (self.pair.features(rows) - self._centre) @ self._transform
        Z *= self.pair.signs[rows, None]
        return Z
