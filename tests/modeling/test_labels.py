"""Labelled expressions, against what pandas gives for the same formula."""

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

import psvopt
from psvopt.modeling.expressions import evaluate

plants = pd.Index(["Leeds", "Hull"], name="plant")
markets = pd.Index(["York", "Bath", "St Ives, Cornwall"], name="market")
cost = pd.DataFrame([[1.0, 4, 6], [3, 2, 5]], plants, markets)
capacity, demand = pd.Series([5.0, 9], plants), pd.Series([4.0, 3, 2], markets)
arcs = pd.MultiIndex.from_product([plants, markets]).delete(1)
SHIP = pd.DataFrame([[2.0, 3, 5], [7, 11, 13]], plants, markets)
FLOW = pd.Series([2.0, 3, 5, 7, 11], arcs)
region = pd.Series(["south", "north", "south"], markets[[2, 0, 1]], name="region")


def shuffled(data):
    return data.iloc[::-1] if data.ndim == 1 else data.iloc[::-1, ::-1]


def unnamed(data):
    return data.rename_axis(None) if data.ndim == 1 else data.rename_axis(index=None, columns=None)


def value_of(formula):
    model = psvopt.Model()
    ship, flow = model.variable("ship", [plants, markets]), model.variable("flow", arcs)
    point = np.concatenate([SHIP.to_numpy().ravel(), FLOW, [2]])
    return evaluate(formula(ship, flow, model.variable("t")), point, model.build().variables)


def by_plant(series):
    return series.groupby("plant", sort=False).sum()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (lambda s, f, t: shuffled(cost) * s, cost * SHIP),
        (lambda s, f, t: unnamed(shuffled(cost)).T - s, cost - SHIP),
        (lambda s, f, t: shuffled(capacity) * s, SHIP.mul(capacity, axis=0)),
        (lambda s, f, t: s / unnamed(shuffled(capacity)), SHIP.div(capacity, axis=0)),
        (lambda s, f, t: s + s.T + s.loc[["Hull", "Leeds"]], 3 * SHIP),
        (lambda s, f, t: s.sum("market") - t * shuffled(capacity), SHIP.sum(axis=1) - 2 * capacity),
        (lambda s, f, t: s - s.mean("market"), SHIP.sub(SHIP.mean(axis=1), axis=0)),
        (lambda s, f, t: s.cumsum("market") * [1, 2, 3], SHIP.cumsum(axis=1) * [1, 2, 3]),
        (lambda s, f, t: s.sum(1)[:, None] + 0 * demand, 0 * SHIP + np.array([[10], [31]])),
        (lambda s, f, t: shuffled(capacity) @ s, capacity @ SHIP),
        (lambda s, f, t: s @ shuffled(demand), SHIP @ demand),
        (lambda s, f, t: cost.iloc[:, ::-1] @ s.loc["Hull"], cost @ SHIP.loc["Hull"]),
        (lambda s, f, t: s.shift(), SHIP.shift(fill_value=0)),
        (lambda s, f, t: s.shift(-2, "market", fill=t), SHIP.shift(-2, axis=1, fill_value=2)),
        (lambda s, f, t: s.shift(5, 1, shuffled(capacity)), (0 * SHIP).add(capacity, axis=0)),
        (lambda s, f, t: s.shift(2, 0, s.sum("plant")), 0 * SHIP + SHIP.sum()),
        (lambda s, f, t: s.shift(1, 1, [5, 9]), SHIP.shift(axis=1).fillna({"York": capacity})),
        (lambda s, f, t: s.roll(1, "market"), 0 * SHIP + np.roll(SHIP, 1, 1)),
        (lambda s, f, t: f.shift(1, "market"), FLOW.groupby("plant").shift(fill_value=0)),
        (lambda s, f, t: f.roll(-1, "market"), 0 * FLOW + [3, 2, 7, 11, 5]),
        (lambda s, f, t: s.loc[:, "Bath":], SHIP.loc[:, "Bath":]),
        (lambda s, f, t: s[-1, [2, 0]], SHIP.iloc[-1, [2, 0]]),
        (lambda s, f, t: s[shuffled(capacity) > 6], SHIP[capacity > 6]),
        (lambda s, f, t: s[:, shuffled(demand) > 2], SHIP.loc[:, demand > 2]),
        (lambda s, f, t: s[shuffled(cost) > 3], SHIP.stack()[cost.stack() > 3]),
        (lambda s, f, t: s.groupby(region).sum(), SHIP.T.groupby(region).sum().T),
        (
            lambda s, f, t: s[0].groupby(dict(region)).mean(),
            SHIP.iloc[0].groupby(dict(region)).mean().rename_axis(None),
        ),
        (lambda s, f, t: s[:, 1:] - s[:, :-1], SHIP.diff(axis=1).iloc[:, 1:]),
        (
            lambda s, f, t: s[:, :-1] - s[:, 1:] + cost.iloc[:, 1:],
            (cost - SHIP.diff(axis=1)).iloc[:, 1:],
        ),
        (
            lambda s, f, t: s[:, :-1] - s[:, 1:] + cost.iloc[:, :-1],
            (cost + SHIP.diff(-1, axis=1)).iloc[:, :-1],
        ),
        (lambda s, f, t: s[:, [2, 0, 1]] - s, np.roll(SHIP, 1, axis=1) - SHIP),
        (
            lambda s, f, t: psvopt.concatenate([shuffled(capacity), s[:, :-1]], "market") - s,
            np.c_[capacity, SHIP.iloc[:, :-1]] - SHIP,
        ),
        (
            lambda s, f, t: np.concatenate([s[1:], shuffled(cost).iloc[1:]]),
            pd.concat([SHIP[1:], cost[:1]]),
        ),
        (lambda s, f, t: psvopt.maximum(shuffled(cost) * 2, s), np.maximum(SHIP, 2 * cost)),
        (lambda s, f, t: shuffled(cost) * s**2 + s.T**2, (cost + 1) * SHIP**2),
        (lambda s, f, t: psvopt.maximum(s[0], capacity, s), np.maximum(SHIP, [[5], [9]])),
        (lambda s, f, t: f.sum("market"), by_plant(FLOW)),
        (lambda s, f, t: f.groupby("market").sum(), FLOW.groupby("market").sum()),
        (lambda s, f, t: f.cumsum("market"), FLOW.groupby("plant").cumsum()),
        (lambda s, f, t: f * shuffled(demand), FLOW.mul(demand, level="market")),
        (lambda s, f, t: FLOW * s.sum("market"), FLOW.mul(SHIP.sum(axis=1), level="plant")),
        (lambda s, f, t: f + shuffled(FLOW).swaplevel(), 2 * FLOW),
        (
            lambda s, f, t: f.loc["Leeds"].reindex(markets),
            FLOW["Leeds"].reindex(markets, fill_value=0.0),
        ),
        (lambda s, f, t: f.loc[:, "York"], FLOW.loc[:, "York"]),
    ],
)
def test_a_formula_means_what_it_does_in_pandas(formula, expected):
    value = value_of(formula)
    assert type(value) is type(expected)
    assert [list(axis) for axis in value.axes] == [list(axis) for axis in expected.axes]
    assert [axis.names for axis in value.axes] == [axis.names for axis in expected.axes]
    np.testing.assert_allclose(value, expected)


def test_scalars_by_label():
    assert value_of(lambda s, f, t: s.loc["Hull", "Bath"] + f.loc["Hull", "York"]) == 16
    covariance = shuffled(cost.T @ cost).iloc[:, [1, 0, 2]]
    expected = ((cost @ SHIP.iloc[0]) ** 2).sum()
    assert value_of(lambda s, f, t: psvopt.quad_form(s[0], covariance)) == expected


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda s, f, t: s.sum("plant") >= demand.drop("Bath"), "'market': the data lacks 'Bath'"),
        (
            lambda s, f, t: s * unnamed(capacity.rename({"Hull": "Hul"})),
            "lacks 'Hull'.*extra 'Hul'",
        ),
        (lambda s, f, t: s[0] + pd.concat([demand, capacity]), "extra 'Leeds', 'Hull'"),
        (lambda s, f, t: s.sum("market") <= demand, "lacks 'Leeds'"),
        (lambda s, f, t: s[0] + demand.reset_index(drop=True), "lacks 'York'"),
        (lambda s, f, t: s[0] + demand.iloc[:1], "lacks 'Bath'"),
        (lambda s, f, t: s[0, 1:] + demand.iloc[:-1], "extra 'York'"),
        (lambda s, f, t: s[0, :2] + s[1].loc[[markets[2], "York"]], "lacks 'Bath'"),
        (lambda s, f, t: s[0, :2] + s[1].loc[markets[::-1]][:2], "lacks 'York'"),
        (lambda s, f, t: s[0, :2] + t * capacity, "lacks 'York'"),
        (lambda s, f, t: demand.drop("York") @ s[0], "lacks 'York'"),
        (lambda s, f, t: s[0] + demand.iloc[[0, 0, 1, 2]], "'York' twice"),
        (lambda s, f, t: f * demand.drop("York"), "lacks 'York'"),
        (lambda s, f, t: f * cost.stack(), r"extra \('Leeds', 'Bath'\)"),
        (lambda s, f, t: f * unnamed(demand), "name the levels"),
        (lambda s, f, t: s.loc[["Hull", "Ely"]], "'plant' has no label 'Ely'"),
        (lambda s, f, t: s.sum("plants"), "no axis is named 'plants'"),
        (lambda s, f, t: s.groupby(region.drop("Bath")), "lacks 'Bath'"),
        (lambda s, f, t: s.groupby(region.replace("north", None)), "'York' has no group"),
        (lambda s, f, t: s.reindex(plants[:1]), "lose the label 'Hull'"),
        (
            lambda s, f, t: psvopt.Model().variable("z", plants, upper=demand),
            "upper bound.*'Leeds'",
        ),
        (lambda s, f, t: psvopt.Model().variable("z", plants[[0, 0]]), "'Leeds' twice"),
    ],
)
def test_a_label_that_does_not_fit_is_named(mistake, message):
    with pytest.raises(psvopt.InputError, match=message):
        value_of(mistake)


def test_without_labels_a_series_is_an_array():
    model = psvopt.Model()
    x = model.variable("x", 3, upper=demand)
    model.require(demand * x <= demand * [1, 1, 0.5], name="cap")
    model.maximize(x @ demand)
    result = psvopt.solve(model)
    assert result[x].tolist() == [1, 1, 0.5]
    assert type(result.dual("cap")) is np.ndarray
    with pytest.raises(psvopt.InputError, match="another order"):
        x * shuffled(demand)


@pytest.fixture
def transport():
    model = psvopt.Model()
    ship = model.variable("ship", [plants, markets], lower=0, upper=shuffled(capacity))
    model.require(ship.sum("market") <= shuffled(capacity), name="supply")
    model.require(shuffled(demand) <= ship.sum("plant"), name="demand")
    model.minimize((cost * ship).sum())
    return model, ship


def test_results_have_the_labels(transport):
    model, ship = transport
    result = psvopt.solve(model)
    pd.testing.assert_frame_equal(
        result[ship], pd.DataFrame([[4, 0, 0], [0, 3, 2]], plants, markets, float)
    )
    pd.testing.assert_series_equal(result.dual("demand"), pd.Series([1.0, 2, 5], markets))
    pd.testing.assert_series_equal(result.slack("supply"), pd.Series([1.0, 4], plants))
    assert result.reduced_cost(ship).loc["Hull", "York"] == 2
    assert result["ship[Hull,'St Ives, Cornwall']"] == result.dual("demand[Bath]") == 2
    assert "ship[Leeds,York] + ship[Hull,York] >= 4" in str(model)
    with pytest.raises(KeyError, match=r"demand\[Bath\]"):
        result.dual("demand[Bat]")


def test_three_axes_give_a_series():
    model, days = psvopt.Model(), pd.date_range("2030-01-01", periods=2, name="day")
    x = model.variable("x", [plants, 2, days], 1, 1)
    result = psvopt.solve(model)
    assert result[x].index.names == ["plant", None, "day"]
    assert result[x].loc["Hull", 1, "2030-01-02"] == result["x[Hull,1,2030-01-02]"] == 1


def test_no_two_labels_give_one_name():
    model = psvopt.Model()
    model.variable("x", [pd.Index(["a,b", "a"]), pd.Index(["c", "b,c", "", " "])])
    model.variable("y", pd.Index([1, "1"]))
    names = model.build().variables
    assert [names.locate(name) for name in names] == list(range(10))


def test_pyomo_gets_the_labels(transport):
    model = transport[0]
    model.require(model.variable("flow", arcs) >= FLOW, name="floor")
    concrete = psvopt.to_pyomo(model)
    psvopt.solve(concrete)
    assert concrete.ship["Hull", "Bath"].value == 3
    assert pyo.value(concrete.demand["York"].lower) == 4
    assert pyo.value(concrete.floor["Hull", "York"].lower) == 5


def test_names_that_are_left_stay_as_they_were(transport):
    names = transport[0].build().constraints.without([0, 3]).extended(1).extended(1)
    assert list(names) == [
        "supply[Hull]",
        "demand[York]",
        "demand['St Ives, Cornwall']",
        "row[0]",
        "row[1]",
    ]
    assert list(names.without([4]).extended(1))[-2:] == ["row[0]", "row[2]"]
    assert names.part(np.arange(5.0), "demand").to_dict() == {"York": 1, markets[2]: 2}


def test_a_gap_in_the_data_is_named_by_its_labels(transport):
    model, ship = transport
    model.minimize((cost.replace(2, np.nan) * ship).sum())
    with pytest.raises(psvopt.InputError, match=r"NaN.*ship\[Hull,Bath\]"):
        model.build()


def test_a_list_of_texts_is_an_axis():
    model = psvopt.Model()
    assert model.variable("x", ["a", "b", "c"]).loc["c"].shape == ()
    assert model.variable("y", [["a", "b"], 3]).loc["b"].shape == (3,)


def test_a_frame_whose_rows_repeat_gives_no_labels():
    x = psvopt.Model().variable("x", 3)
    assert (pd.concat([cost, cost]) @ x).labels == (None,)
    assert (cost @ x).labels[0].equals(plants)


def test_a_square_and_its_transpose_do_not_cancel_in_silence():
    trips = psvopt.Model().variable("trips", [plants.rename("from"), plants.rename("to")])
    with pytest.raises(psvopt.InputError, match="two ways"):
        trips - trips.T
    assert "trips[Leeds,Hull] - trips[Hull,Leeds]" in str(trips - trips.T.reshape(2, 2))


def test_a_stock_with_one_more_date_balances_against_the_periods():
    model = psvopt.Model()
    stock, make = (
        model.variable("stock", pd.RangeIndex(4)),
        model.variable("make", pd.RangeIndex(1, 4)),
    )
    balance = stock[:-1] + make - pd.Series({3: 7, 2: 6, 1: 5}) == stock[1:]
    assert "[3]  stock[2] - stock[3] + make[3] = 7" in str(balance)


def test_slips_with_positions_and_comparisons_say_what_to_write():
    make = psvopt.Model().variable("make", pd.Index([2024, 2025]))
    with pytest.raises(IndexError, match=r"no position 2024 .* \.loc\[2024\]"):
        make[2024]
    with pytest.raises(TypeError, match="write <= or >="):
        _ = make < 1
    with pytest.raises(TypeError, match=r"psvopt\.maximum"):
        max(0, make[-1])
