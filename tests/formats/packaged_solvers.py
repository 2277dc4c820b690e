"""Gurobi, CPLEX and SCIP through their makers' packages, each in a process of its own.

OR-Tools bundles another SCIP, and two copies of one library can clash. So nothing here imports
psvopt, and a model arrives as plain lists.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib.util import find_spec
from math import inf, isfinite

import pytest


class Gurobi:
    package = "gurobipy"

    def __init__(self):
        import gurobipy

        self.api, self.env = gurobipy, gurobipy.Env(params={"OutputFlag": 0})

    def solve(self, path, solutions=()):
        model = self.api.read(path, self.env)
        model.Params.DualReductions = 0
        model.optimize()
        for solution in solutions:
            model.write(solution)
        status = {2: "optimal", 3: "infeasible", 5: "unbounded"}[model.Status]
        return status, model.ObjVal if status == "optimal" else None

    def copy(self, source, path):
        self.api.read(source, self.env).write(path)

    def write(self, plain, path):
        model = self.api.Model("a plan", self.env)
        x = [model.addVar(low, up, cost, name=name) for name, cost, low, up in plain["columns"]]
        for name, row, low, up in plain["rows"]:
            total = self.api.LinExpr([(a, x[j]) for j, a in row])
            if low == up or inf in (-low, up):
                sense = "=" if low == up else "<" if low == -inf else ">"
                model.addLConstr(total, sense, up if low == -inf else low, name)
            else:
                model.addRange(total, low, up, name)
        model.update()
        model.getConstrs()[-1].Lazy = 2
        products = sum(q / 2 * x[i] * x[j] for i, j, q in plain["Q"])
        objective = model.getObjective() + products + plain["offset"]
        model.setObjective(objective, -1 if plain["maximize"] else 1)
        model.write(path)


class Cplex:
    package = "cplex"

    def _new(self):
        import cplex

        model = cplex.Cplex()
        for kind in ("results", "log", "warning", "error"):
            getattr(model, f"set_{kind}_stream")(None)
        return model

    def solve(self, path, solutions=()):
        model = self._new()
        model.read(path)
        model.parameters.preprocessing.presolve.set(0)
        model.solve()
        for solution in solutions:
            model.solution.write(solution)
        code = model.solution.get_status() % 100  # those of integer problems start at 101
        status = {1: "optimal", 2: "unbounded", 3: "infeasible"}[code]
        return status, model.solution.get_objective_value() if status == "optimal" else None

    def copy(self, source, path):
        model = self._new()
        model.read(source)
        model.write(path)

    def write(self, plain, path):
        model = self._new()
        names, costs, lower, upper = map(list, zip(*plain["columns"], strict=True))
        model.variables.add(costs, lower, upper, names=names)
        for name, row, low, up in plain["rows"]:
            sense = "E" if low == up else "L" if low == -inf else "G" if up == inf else "R"
            terms = [[j for j, _ in row], [a for _, a in row]]
            side, width = up if sense == "L" else low, up - low if sense == "R" else 0
            model.linear_constraints.add([terms], sense, [side], [width], [name])
        for i, j, q in plain["Q"]:
            model.objective.set_quadratic_coefficients(i, j, q)
        model.objective.set_offset(plain["offset"])
        model.objective.set_sense(-1 if plain["maximize"] else 1)
        model.write(path)


class Scip:
    package = "pyscipopt"

    def _new(self):
        import pyscipopt

        model = pyscipopt.Model("a plan")
        model.hideOutput()
        return model

    def solve(self, path, solutions=()):
        model = self._new()
        model.readProblem(path)
        model.setParam("misc/allowstrongdualreds", False)
        model.optimize()
        for solution in solutions:
            model.writeBestSol(solution)
        return model.getStatus(), model.getObjVal() if model.getStatus() == "optimal" else None

    def copy(self, source, path):
        model = self._new()
        model.readProblem(source)
        model.writeProblem(path, verbose=False)

    def write(self, plain, path):
        from pyscipopt import ExprCons, quicksum

        model = self._new()
        x = [model.addVar(name, lb=low, ub=up, obj=c) for name, c, low, up in plain["columns"]]
        for name, row, *sides in plain["rows"]:
            total = quicksum(a * x[j] for j, a in row)
            model.addCons(ExprCons(total, *(it if isfinite(it) else None for it in sides)), name)
        model.addObjoffset(plain["offset"])
        if plain["maximize"]:
            model.setMaximize()
        model.writeProblem(path, verbose=False)


def run(program, method, *arguments):
    """Skips the test where the package is absent, or its licence has run out."""
    if not find_spec(program.package):
        pytest.skip(f"{program.package} is not installed: it is in the extra 'solvers'")
    if fault := _process(program).submit(_start, program).result():
        pytest.skip(f"{program.package} does not start: {fault}")
    return _process(program).submit(_call, program, method, *arguments).result()


@cache
def _process(program):
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@cache
def _instance(program):
    return program()


def _start(program):
    try:
        _instance(program)
    except Exception as error:
        return str(error)


def _call(program, method, *arguments):
    return getattr(_instance(program), method)(*arguments)
