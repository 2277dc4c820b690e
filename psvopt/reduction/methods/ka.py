"""The method `ka`, of Katagiri and Abe: drop a ball and a cone of each class."""

import numpy as np

from psvopt._base.arrays import Floats, Mask
from psvopt.reduction.balls import Ball, enclosing_ball
from psvopt.reduction.evidence.heuristic import Rule, Rulings
from psvopt.reduction.result import Choice
from psvopt.reduction.task import Task

_CONE = Rule(False, "it lies in the cone behind its class's centre, away from the hyperplane")
_BALL = Rule(False, "it lies within rho radii of its class's centre")
_OUTSIDE = Rule(True, "it lies outside both the inner ball and the cone of its class")
_SUPPORT = Rule(True, "it is a support vector")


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
