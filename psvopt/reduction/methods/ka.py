"""The method `ka`, of Katagiri and Abe: drop a ball and a cone of each class."""

from dataclasses import dataclass

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.subsets import Review, solve_on_subset
from psvopt.backends import Backend
from psvopt.data import grams
from psvopt.data.kernels import Kernel
from psvopt.errors import UnprovedError
from psvopt.proofs.certificates import Optimal, rounded
from psvopt.reduction.methods.rulings import Rule, Rulings
from psvopt.reduction.result import Choice
from psvopt.reduction.task import Task
from psvopt.solving.proving import prove

_CONE = Rule(False, "it lies in the cone behind its class's centre, away from the hyperplane")
_BALL = Rule(False, "it lies within rho radii of its class's centre")
_OUTSIDE = Rule(True, "it lies outside both the inner ball and the cone of its class")
_SUPPORT = Rule(True, "it is a support vector")
_FIRST_ROWS = 64
_SLACK = 5e-7  # of the radius
_NO_WEIGHT = 1e-7


@dataclass(frozen=True)
class Ball:
    """The smallest around some rows in feature space.

    Its centre is the mean of the rows `core` with the `weights`.
    """

    core: Ints
    weights: Floats
    distances: Floats  # of every row from the centre

    @property
    def radius(self) -> float:
        return float(self.distances.max())


def enclosing_ball(kernel: Kernel, X: Floats, backend: Backend) -> Ball:
    """The QP is solved on a core of rows, to which the farthest others are added."""
    if kernel.name == "linear":
        X = X - X.mean(axis=0)
    norms = kernel.diagonal(X)

    def solve(core: Ints) -> Ball:
        weights = _weights(kernel, X[core], backend)
        products = kernel.sums(X, X[core], weights)
        squares = np.maximum(norms - 2 * products + weights @ products[core], 0)
        return Ball(core, weights, np.sqrt(squares))

    def review(ball: Ball, core: Ints) -> Review:
        outside = np.flatnonzero(ball.distances > (1 + _SLACK) * ball.distances[core].max())
        is_idle = ball.weights < _NO_WEIGHT
        room = max(_FIRST_ROWS, int(np.count_nonzero(~is_idle)))
        return Review(outside[np.argsort(-ball.distances[outside])], room, core[is_idle])

    return solve_on_subset(np.arange(0, len(X), len(X) // _FIRST_ROWS + 1), solve, review)


def _weights(kernel: Kernel, X: Floats, backend: Backend) -> Floats:
    points = X if kernel.name == "linear" else grams.factor(kernel.between(X, X)).rows
    points = points - points.mean(axis=0)
    if not points.any():
        return np.full(len(X), 1 / len(X))
    problem = formulations.enclosing_ball(points / np.linalg.norm(points, axis=1).max())
    proof = prove(problem, backend if backend.solves_qps else "auto")[1]
    optimum = proof and rounded(proof.certificate)
    if not isinstance(optimum, Optimal):
        raise UnprovedError("the smallest ball around a class could not be proved")
    return abs(optimum.duals) / abs(optimum.duals).sum()


def choose(task: Task) -> Choice:
    samples, settings = task.samples, task.settings
    rulings = Rulings("ka", (_CONE, _BALL, _OUTSIDE, _SUPPORT), len(samples.X))
    balls = [
        enclosing_ball(task.kernel, samples.X[samples.codes == code], settings.backend)
        for code in range(len(samples.classes))
    ]
    for pair in task.pairs():
        machine = task.train(pair)
        rulings.apply(_SUPPORT, pair.numbers[machine.support])
        scores = machine.scores(pair.X, threads=settings.threads)
        squared_norm = machine.coefficients @ (scores[machine.support] - machine.intercept)
        slope = np.sqrt(abs(squared_norm)) * np.sin(np.radians(settings.theta))
        for sign, code in zip((-1, 1), pair.codes, strict=True):
            own, ball = pair.signs == sign, balls[code]
            in_ball = ball.distances < settings.rho * ball.radius
            in_cone = _in_cone(ball, sign * scores[own], slope)
            rulings.apply(_BALL, pair.numbers[own][in_ball])
            rulings.apply(_OUTSIDE, pair.numbers[own][~in_ball & ~in_cone])
    return rulings.choice()


def _in_cone(ball: Ball, margins: Floats, slope: float) -> Mask:
    """Whether ``y w.(x - a) > |w| |x - a| sin(theta)``, with `a` the centre."""
    in_cone: Mask = margins - ball.weights @ margins[ball.core] > slope * ball.distances
    return in_cone
