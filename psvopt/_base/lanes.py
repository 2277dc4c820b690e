"""Vectors of floats that compiled code holds in registers.

A compiler vectorises one loop at a time, and so passes every intermediate value through memory.
Lanes fill eight registers, which is enough independent work to keep the multipliers busy.
The operations take lanes first, and then lanes or single numbers.
"""

from collections.abc import Callable
from math import factorial, log
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import DTypeLike

LANE_BYTES = 8 * (64 if binding.get_host_cpu_features().get("avx512f") else 32)
LEAST_POWER = -87  # below it a value is as good as 0, and slow to compute with
_CACHE_LINE = 64
_IN_ORDER = ("contract",)  # with any flag of its own, an instruction is spared Numba's `reassoc`


def _power_series(degree: int) -> tuple[float, ...]:
    """Of 2^x from -1/2 to 1/2, highest term first: Taylor's series, economised."""
    taylor = Polynomial([log(2) ** k / factorial(k) for k in range(20)])
    shortened = taylor.convert(kind=Chebyshev, domain=(-0.5, 0.5)).cutdeg(degree)
    return tuple(map(float, shortened.convert(kind=Polynomial).coef[::-1]))


# By a float's bits: those of its fraction, and a series that is right to the last few of them.
_FORMATS = ((32, (23, _power_series(5))), (64, (52, _power_series(10))))


def aligned_zeros(runs: int, dtype: DTypeLike) -> np.ndarray:
    """A row for each set of lanes. Loads that straddle two cache lines would take twice as long."""
    raw = np.zeros(runs * LANE_BYTES + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[start : start + runs * LANE_BYTES].view(dtype).reshape(runs, -1)


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * LANE_BYTES // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, lanes.count))


@intrinsic
def load(_: Any, table: Any, row: Any, column: Any) -> Any:
    """From a C-contiguous table. No bound is tested."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, table, *values), align=1)

    return _Lanes(table.dtype)(table, types.intp, types.intp), generate


@intrinsic
def store(_: Any, table: Any, row: Any, column: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, table, *values[:3]), align=1)

    return types.void(table, types.intp, types.intp, _Lanes(table.dtype)), generate


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    return _lanewise(lambda builder, a, b: builder.fadd(a, b, flags=_IN_ORDER), left, right)


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    return _lanewise(lambda builder, a, b: builder.fmul(a, b, flags=_IN_ORDER), left, right)


@intrinsic
def subtract(_: Any, left: Any, right: Any) -> Any:
    return _lanewise(lambda builder, a, b: builder.fsub(a, b, flags=_IN_ORDER), left, right)


@intrinsic
def exp2(_: Any, powers: Any) -> Any:
    """For powers below 100. Those below `LEAST_POWER` count as that, and NaN stays NaN."""
    bits = powers.dtype.bitwidth
    fraction_bits, series = dict(_FORMATS)[bits]

    def emit(builder: Any, x: Any) -> Any:
        wholes = ir.VectorType(ir.IntType(bits), powers.count)
        least, shifter = x.type(float(LEAST_POWER)), x.type(1.5 * 2.0**fraction_bits)
        x = builder.select(builder.fcmp_ordered(">", least, x), least, x)
        # Adding the shifter rounds to a whole number, and leaves that in the lowest bits.
        shifted = builder.fadd(x, shifter, flags=_IN_ORDER)
        rest = builder.fsub(x, builder.fsub(shifted, shifter, flags=_IN_ORDER), flags=_IN_ORDER)
        value = x.type(series[0])
        for term in series[1:]:
            product = builder.fmul(value, rest, flags=_IN_ORDER)
            value = builder.fadd(product, x.type(term), flags=_IN_ORDER)
        exponent = builder.shl(builder.bitcast(shifted, wholes), wholes(fraction_bits))
        return builder.bitcast(builder.add(builder.bitcast(value, wholes), exponent), x.type)

    return _lanewise(emit, powers)


def _lanewise(emit: Callable[..., Any], lanes: _Lanes, *others: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        spread = (_spread(builder, value, values[0].type) for value in values)
        return emit(builder, *spread)

    kinds = (lanes if isinstance(kind, _Lanes) else lanes.dtype for kind in others)
    return lanes(lanes, *kinds), generate


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    if value.type == vector:
        return value
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _address(context: Any, builder: Any, kind: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, table)
    place = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    vector = context.get_value_type(_Lanes(kind.dtype))
    return builder.bitcast(builder.gep(array.data, [place]), vector.as_pointer())
