"""A checker for VIPR 1.0, written from its specification. It shares nothing with psvopt."""

import math
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

SENSES = {"G": 1, "E": 0, "L": -1}


class Constraint(NamedTuple):
    sense: int
    side: Fraction
    form: dict
    assumptions: frozenset = frozenset()


def dominates(one, other):
    if not one.form and (one.sense * one.side > 0 or (not one.sense and one.side)):
        return True
    if one.form != other.form or one.sense not in (0, other.sense):
        return False
    return other.sense * (one.side - other.side) >= 0 if other.sense else one.side == other.side


def verify(text):
    """The relation that the file proves: "infeas", or the two ends of its range."""
    words = iter(" ".join(it for it in text.splitlines() if not it.startswith("%")).split())

    def after(*keywords):
        assert [next(words) for _ in keywords] == list(keywords)
        return next(words)

    def pairs(count):
        found = [(int(next(words)), Fraction(next(words))) for _ in range(int(count))]
        assert len(dict(found)) == len(found)
        return dict(found)

    def constraint():
        _, sense, side, count = (next(words) for _ in range(4))
        return Constraint(SENSES[sense], Fraction(side), costs if count == "OBJ" else pairs(count))

    def is_whole(form):
        return all(j in integers and a.denominator == 1 for j, a in form.items())

    def value(form):
        return sum(a * x.get(j, 0) for j, a in form.items())

    assert after("VER") == "1.0"
    for _ in range(int(after("VAR"))):
        next(words)
    integers = {int(next(words)) for _ in range(int(after("INT")))}
    costs = pairs(after("OBJ", "min"))
    count, bounds = int(after("CON")), int(next(words))
    known = [constraint() for _ in range(count)]
    assert all(len(it.form) == 1 for it in known[:bounds])
    relation = "infeas" if after("RTP") == "infeas" else (next(words), Fraction(next(words)))
    for _ in range(int(after("SOL"))):
        next(words)
        x = pairs(next(words))
        assert all(x.get(j, Fraction()).denominator == 1 for j in integers)
        for it in known:
            assert dominates(Constraint(0, value(it.form), it.form), it), "the point fails"
    for _ in range(int(after("DER"))):
        new, reason = constraint(), after("{")
        if reason == "asm":
            assumptions = {len(known)}
        elif reason == "sol":
            assumptions = set()
            assert dominates(Constraint(-1, value(costs), costs), new)
        elif reason == "uns":
            first, one, second, other = (int(next(words)) for _ in range(4))
            assert dominates(known[first], new) and dominates(known[second], new)
            low, high = sorted((known[one], known[other]), key=lambda it: it.sense)
            assert (low.sense, high.sense, low.side + 1, low.form) == (-1, 1, high.side, high.form)
            assert is_whole(low.form) and low.side.denominator == 1
            assumptions = (known[first].assumptions - {one}) | (known[second].assumptions - {other})
        else:
            terms, form = [(known[k], y) for k, y in pairs(next(words)).items()], defaultdict(int)
            (sense,) = {it.sense * (1 if y > 0 else -1) for it, y in terms} - {0} or {0}
            side = sum(it.side * y for it, y in terms)
            for it, y in terms:
                for j, a in it.form.items():
                    form[j] += y * a
            if reason == "rnd":
                assert is_whole(form) and sense
                side = sense * math.ceil(sense * side)
            assert reason in ("lin", "rnd")
            assert dominates(Constraint(sense, side, {j: a for j, a in form.items() if a}), new)
            assumptions = set().union(*(it.assumptions for it, _ in terms))
        assert after("}") == "-1"
        known.append(new._replace(assumptions=frozenset(assumptions)))
    assert next(words, None) is None
    if relation == "infeas":
        assert not known[-1].assumptions and dominates(known[-1], Constraint(1, 1, {}))
        return relation
    assert value(costs) <= relation[1]
    if relation[0] == "-inf":
        return -math.inf, relation[1]
    goal = Constraint(1, Fraction(relation[0]), costs)
    assert not known[-1].assumptions and dominates(known[-1], goal)
    return goal.side, relation[1]
