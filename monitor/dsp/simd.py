"""Explicit SIMD for Numba: a vector of LANES floats, and the few operations that the kernels need.

One frame's FFT vectorises badly, but the same butterfly on LANES frames is plain vertical arithmetic.
So the kernels keep one frame in each lane. They work on *rows*: flat float32 arrays in which
row `i` of lane `j` is element `i * LANES + j`. Docstrings give their shape as "(n rows)".
The vector is LLVM's portable one, which becomes AVX-512, AVX2, SSE or NEON.

A lane's result never depends on its neighbours, which is why block size cannot change a result.
Under NUMBA_BOUNDSCHECK=1 every vector access is checked, like ordinary indexing.

Each operation is a Numba intrinsic. It receives the types of its arguments, and returns its signature
and a function that emits its LLVM instructions.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba import config, extending, types
from numba.core.cgutils import create_struct_proxy  # as in the manual's example of the low-level extension API

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.jit import helper, kernel, pasted

Vec: TypeAlias = Any  # LANES float32 values, inside a kernel
Operation: TypeAlias = Callable[..., Any]


def _targets_avx512() -> bool:
    """Whether Numba compiles for AVX-512. It keys its cache by the same CPU features."""
    if config.CPU_FEATURES is not None:
        return "+avx512f" in config.CPU_FEATURES.split(",")
    if not config.ENABLE_AVX:
        return False
    try:
        return bool(binding.get_host_cpu_features().get("avx512f"))
    except RuntimeError:  # LLVM cannot read the features on every system
        return False


LANES = 16 if _targets_avx512() else 8  # sixteen would spill out of narrower registers

CACHE_LINE_FLOATS = 16
_MANTISSA_BITS = 23  # of a float32
_EXPONENT_BIAS = 127
_ROOT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))
_LN_2 = 0.6931471805599453
_LOG2_E = 1.4426950408889634

_INT32 = ir.IntType(32)
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT_VECTOR = ir.VectorType(_INT32, LANES)


class _VecType(types.Type):  # type: ignore[misc]
    """Numba's type for a vector."""

    def __init__(self, name: str, llvm_type: Any) -> None:
        super().__init__(name)
        self.llvm_type = llvm_type


@extending.register_model(_VecType)
class _VecModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    """Tells Numba to hold a vector as LLVM's vector of floats."""

    def __init__(self, manager: Any, vec_type: _VecType) -> None:
        super().__init__(manager, vec_type, vec_type.llvm_type)


_VEC = _VecType(f"Vec{LANES}", _FLOAT_VECTOR)

intrinsic: Callable[[Operation], Operation] = extending.intrinsic


def _integers(value: int) -> Any:
    """A constant with `value` in every lane."""
    return _INT_VECTOR([value] * LANES)


def _call_llvm(builder: Any, name: str, result_type: Any, arguments: list[Any]) -> Any:
    """Call one of LLVM's own intrinsic functions."""
    try:
        function = builder.module.get_global(name)
    except KeyError:
        function_type = ir.FunctionType(result_type, [argument.type for argument in arguments])
        function = ir.Function(builder.module, function_type, name)
    return builder.call(function, arguments)


def _element_address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """The address of a contiguous array's element at a flat index."""
    fields = create_struct_proxy(array_type)(context, builder, value=array)
    return builder.gep(fields.data, [index])


def _vector_address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """The address of LANES elements of a contiguous array, from a flat index on."""
    vector_type = ir.VectorType(context.get_value_type(array_type.dtype), LANES)
    return builder.bitcast(_element_address(context, builder, array_type, array, index), vector_type.as_pointer())


def _row_address(context: Any, builder: Any, rows_type: Any, rows: Any, row: Any) -> Any:
    return _vector_address(context, builder, rows_type, rows, builder.mul(row, row.type(LANES)))


def _bounds_checked(check: Operation) -> Callable[[Operation], Operation]:
    """Under NUMBA_BOUNDSCHECK=1, give an operation's arguments to `check` first."""

    def decorate(operation: Operation) -> Operation:
        if not config.BOUNDSCHECK:
            return operation

        def checked(*arguments: Any) -> Any:
            check(*arguments)
            return operation(*arguments)

        return helper(checked)

    return decorate


@helper
def _check_load_at(values: Floats, index: int) -> None:
    if index < 0 or index + LANES > values.size:
        raise IndexError("vector index is out of bounds")


@helper
def _check_load(rows: Floats, row: int) -> None:
    _check_load_at(rows, row * LANES)


@helper
def _check_store(rows: Floats, row: int, value: Vec) -> None:
    _check_load(rows, row)


@helper
def _check_store_at(values: Floats, index: int, value: Vec) -> None:
    _check_load_at(values, index)


@helper
def _check_transposed(source: Floats, start: int, stride: int, last: int) -> None:
    for lane in range(LANES):
        _check_load_at(source, start + min(lane, last) * stride)


@_bounds_checked(_check_load)
@intrinsic
def load(_: Any, rows: Any, row: Any) -> Any:
    """rows[row]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _row_address(context, builder, signature.args[0], *arguments)
        return builder.load(address, align=4)

    return _VEC(rows, types.intp), emit


@_bounds_checked(_check_load_at)
@intrinsic
def load_at(_: Any, values: Any, index: Any) -> Any:
    """values[index : index + LANES]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _vector_address(context, builder, signature.args[0], *arguments)
        return builder.load(address, align=4)

    return _VEC(values, types.intp), emit


@_bounds_checked(_check_store)
@intrinsic
def store(_: Any, rows: Any, row: Any, value: Any) -> Any:
    """rows[row] = value"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, row, value = arguments
        address = _row_address(context, builder, signature.args[0], rows, row)
        builder.store(value, address, align=4)

    return types.void(rows, types.intp, _VEC), emit


@_bounds_checked(_check_store_at)
@intrinsic
def store_at(_: Any, values: Any, index: Any, value: Any) -> Any:
    """values[index : index + LANES] = value"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, index, value = arguments
        builder.store(value, _vector_address(context, builder, signature.args[0], values, index), align=4)

    return types.void(values, types.intp, _VEC), emit


def _to_float32(builder: Any, vector: Any, dtype: Any) -> Any:
    if isinstance(dtype, types.Integer):
        return builder.sitofp(vector, _FLOAT_VECTOR)
    if dtype == types.float64:
        return builder.fptrunc(vector, _FLOAT_VECTOR)
    return vector


def _interleave(builder: Any, upper: Any, lower: Any, run: int, within: int) -> list[Any]:
    """Two vectors that take `run` lanes from `upper` and `lower` in turn. No lane leaves its group of `within`."""
    vectors = []
    for half in (0, within // 2):
        mask = []
        for lane in range(LANES):
            pair, offset = divmod(lane % within, 2 * run)
            is_lower, offset = divmod(offset, run)
            mask.append(is_lower * LANES + lane // within * within + half + pair * run + offset)
        vectors.append(builder.shuffle_vector(upper, lower, _INT_VECTOR(mask)))
    return vectors


def _transpose_tile(builder: Any, tile: list[Any]) -> list[Any]:
    """First each block of four by four, which every instruction set does cheaply. Then the blocks change places."""
    tile = list(tile)
    for first in range(0, LANES, 4):
        for _ in range(2):
            a, b, c, d = tile[first : first + 4]
            tile[first : first + 4] = _interleave(builder, a, c, 1, 4) + _interleave(builder, b, d, 1, 4)
    size = 4
    while size < LANES:
        for row in range(LANES):
            if not row & size:
                tile[row], tile[row + size] = _interleave(builder, tile[row], tile[row + size], size, 2 * size)
        size *= 2
    return tile


@_bounds_checked(_check_transposed)
@intrinsic
def transposed(_: Any, source: Any, start: Any, stride: Any, last: Any) -> Any:
    """A tuple of LANES vectors. Vector `i` has source[start + min(lane, last) * stride + i] in each lane.

    The source holds floats or signed integers. Lanes past `last` repeat it, so nothing is over-read.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, start, stride, last = arguments
        source_type = signature.args[0]
        tile = []
        for lane in map(last.type, range(LANES)):
            clamped = builder.select(builder.icmp_signed("<", lane, last), lane, last)
            index = builder.add(start, builder.mul(clamped, stride))
            vector = builder.load(_vector_address(context, builder, source_type, source, index), align=1)
            tile.append(_to_float32(builder, vector, source_type.dtype))
        return context.make_tuple(builder, signature.return_type, _transpose_tile(builder, tile))

    return types.UniTuple(_VEC, LANES)(source, types.intp, types.intp, types.intp), emit


@helper
def transpose(source: Floats, start: int, stride: int, last: int, rows: Floats, row: int) -> None:
    """Store the vectors of `transposed` in `rows`, from `row` on."""
    tile = transposed(source, start, stride, last)
    for i in range(LANES):
        store(rows, row + i, tile[i])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring array[index] into the second-level cache. It reads nothing, so any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        element = _element_address(context, builder, signature.args[0], *arguments)
        address = builder.bitcast(element, ir.IntType(8).as_pointer())
        for_reading = _INT32(0)
        locality = _INT32(2)
        data_cache = _INT32(1)
        _call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), [address, for_reading, locality, data_cache])

    return types.void(array, types.intp), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOAT_VECTOR(ir.Undefined), arguments[0], _INT32(0))
        return builder.shuffle_vector(first, first, _integers(0))

    return _VEC(types.float32), emit


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a < b else otherwise`, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, then, otherwise = arguments
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return a(a, a, a, a), emit


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    """The square root of each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call_llvm(builder, f"llvm.sqrt.v{LANES}f32", _FLOAT_VECTOR, list(arguments))

    return _VEC(_VEC), emit


@intrinsic
def lane_sum(_: Any, value: Any) -> Any:
    """The sum of the lanes, as a float32. They are always added in the same order."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for step in range(1, LANES.bit_length()):
            partners = _INT_VECTOR([lane ^ (LANES >> step) for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
        return builder.extract_element(sums, _INT32(0))

    return types.float32(_VEC), emit


@intrinsic
def plus_minus(_: Any, a: Any, b: Any, c: Any) -> Any:
    """(a + b × c, a − b × c), as two fused instructions. Left to itself, LLVM fuses no product that is used twice."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c = arguments
        name = f"llvm.fmuladd.v{LANES}f32"
        results = [_call_llvm(builder, name, _FLOAT_VECTOR, [factor, c, a]) for factor in (b, builder.fneg(b))]
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(_VEC, 2)(_VEC, _VEC, _VEC), emit


def _exponent_of_bits(builder: Any, bits: Any) -> Any:
    return builder.ashr(builder.sub(bits, _integers(_ROOT_HALF_BITS)), _integers(_MANTISSA_BITS))


@intrinsic
def _exponent(_: Any, value: Any) -> Any:
    """The n for which a positive value is _mantissa(value) × 2ⁿ."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], _INT_VECTOR)
        return builder.sitofp(_exponent_of_bits(builder, bits), _FLOAT_VECTOR)

    return _VEC(_VEC), emit


@intrinsic
def _mantissa(_: Any, value: Any) -> Any:
    """A positive value, scaled by a power of two into [sqrt(1/2), sqrt(2))."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], _INT_VECTOR)
        exponent_bits = builder.shl(_exponent_of_bits(builder, bits), _integers(_MANTISSA_BITS))
        return builder.bitcast(builder.sub(bits, exponent_bits), _FLOAT_VECTOR)

    return _VEC(_VEC), emit


def _nearest_integers(builder: Any, negative: Any) -> Any:
    return builder.fptosi(builder.fsub(negative, _FLOAT_VECTOR([0.5] * LANES)), _INT_VECTOR)


@intrinsic
def _round(_: Any, value: Any) -> Any:
    """The whole number nearest to a value from −126 to 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(_nearest_integers(builder, arguments[0]), _FLOAT_VECTOR)

    return _VEC(_VEC), emit


@intrinsic
def _exp2_rounded(_: Any, value: Any) -> Any:
    """2 to the power of _round(value)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.add(_nearest_integers(builder, arguments[0]), _integers(_EXPONENT_BIAS))
        return builder.bitcast(builder.shl(biased, _integers(_MANTISSA_BITS)), _FLOAT_VECTOR)

    return _VEC(_VEC), emit


def _define_operator(symbol: Operation, instruction: str) -> None:
    """Make a Python operator work on two vectors. LLVM may fuse a product and a sum into one instruction."""

    def result_type(a: Any, b: Any) -> _VecType | None:
        if isinstance(a, _VecType) and a == b:
            return a
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])

    extending.type_callable(symbol)(lambda context: result_type)
    extending.lower_builtin(symbol, _VecType, _VecType)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@helper
def log(x: Vec) -> Vec:
    """The natural logarithm of normal, positive floats, to 1e-7. NaN and infinity give NaN."""
    mantissa = _mantissa(x)
    s = (mantissa - splat(1.0)) / (mantissa + splat(1.0))  # log(mantissa) = 2 artanh(s)
    square = s * s
    series = splat(2.0) + square * (splat(2 / 3) + square * (splat(2 / 5) + square * splat(2 / 7)))
    nan_unless_finite = x - x
    return s * series + _exponent(x) * splat(_LN_2) + nan_unless_finite


@helper
def exp(x: Vec) -> Vec:
    """eˣ for x up to 0, to 2e-7 of its value. It stops at e⁻⁶⁰, short of the slow subnormal numbers."""
    x = if_less(splat(-60.0), x, x, splat(-60.0))
    exponent = x * splat(_LOG2_E)
    rest = x - _round(exponent) * splat(_LN_2)
    high_terms = splat(1 / 6) + rest * (splat(1 / 24) + rest * (splat(1 / 120) + rest * splat(1 / 720)))
    series = splat(1.0) + rest * (splat(1.0) + rest * (splat(0.5) + rest * high_terms))
    return _exp2_rounded(exponent) * series


@kernel
def new_rows(count: int) -> Floats:
    """(count rows), uninitialised. They start on a cache line, so that no vector straddles two."""
    return aligned(np.empty(count * LANES + CACHE_LINE_FLOATS, np.float32))


@pasted
def aligned(memory: Floats) -> Floats:
    """The part of `memory` that starts on a cache line and is CACHE_LINE_FLOATS shorter."""
    address_in_floats = np.int64(memory.ctypes.data // 4)
    skip = -address_in_floats % CACHE_LINE_FLOATS
    return memory[skip : skip + len(memory) - CACHE_LINE_FLOATS]


@pasted
def split_rows(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The first `count` rows, and the rest."""
    return rows[: count * LANES], rows[count * LANES :]


# Recursive filters need float64. A register holds half as many of those.
DOUBLE_LANES = LANES // 2
DoubleVec: TypeAlias = Any  # DOUBLE_LANES float64 values, inside a kernel
_DOUBLE_VECTOR = ir.VectorType(ir.DoubleType(), DOUBLE_LANES)
_DOUBLE_VEC = _VecType(f"DoubleVec{DOUBLE_LANES}", _DOUBLE_VECTOR)


def _doubles_address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(_element_address(context, builder, array_type, array, index), _DOUBLE_VECTOR.as_pointer())


@helper
def _check_doubles(values: Doubles, index: int, value: DoubleVec = None) -> None:
    if index < 0 or index + DOUBLE_LANES > values.size:
        raise IndexError("vector index is out of bounds")


@_bounds_checked(_check_doubles)
@intrinsic
def load_doubles(_: Any, values: Any, index: Any) -> Any:
    """values[index : index + DOUBLE_LANES]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_doubles_address(context, builder, signature.args[0], *arguments), align=8)

    return _DOUBLE_VEC(values, types.intp), emit


@_bounds_checked(_check_doubles)
@intrinsic
def store_doubles(_: Any, values: Any, index: Any, value: Any) -> Any:
    """values[index : index + DOUBLE_LANES] = value"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, index, value = arguments
        builder.store(value, _doubles_address(context, builder, signature.args[0], values, index), align=8)

    return types.void(values, types.intp, _DOUBLE_VEC), emit


@intrinsic
def splat_double(_: Any, value: Any) -> Any:
    """One number in every lane of a DoubleVec."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_DOUBLE_VECTOR(ir.Undefined), arguments[0], _INT32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT32, DOUBLE_LANES)([0] * DOUBLE_LANES))

    return _DOUBLE_VEC(types.float64), emit
