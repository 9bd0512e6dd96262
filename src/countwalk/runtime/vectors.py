"""A 64-byte vector as a value in kernels, with the operators of a scalar.

A kernel written for one walk then moves a vector of them, and its variables stay in registers. A loop over lanes
cannot do that across an inner loop of varying length, such as the one over a site's neighbours.
These functions exist only in compiled code. None of them checks an index.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from countwalk.runtime.lanes import VECTOR_BYTES

_INDEX = ir.IntType(32)


class Vector(types.Type):
    """`count` unsigned integers, floats or truth values."""

    def __init__(self, element: Any, count: int | None = None) -> None:
        element = types.unliteral(element)
        self.element, self.count = element, count or 8 * VECTOR_BYTES // element.bitwidth
        super().__init__(f"Vector({element}, {self.count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.element).get_value_type(), vector.count))


def broadcast(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    """A vector as it is, or a scalar converted to the vector's element and put in every lane."""
    if isinstance(given, Vector):
        return value
    blank = context.get_value_type(vector)(ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, given, vector.element), _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INDEX, vector.count)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = signature.args[:2]
    data = context.make_array(array)(context, builder, arguments[0]).data
    vectors = builder.bitcast(data, context.get_value_type(Vector(array.dtype)).as_pointer())
    return builder.gep(vectors, [context.cast(builder, arguments[1], index, types.intp)])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Vector number `index` of a contiguous array."""
    if array.layout != "C":
        return None
    return Vector(array.dtype)(array, index), lambda *call: call[1].load(_address(*call), align=1)


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write from vector number `index` on. A joined vector fills several."""
    if array.layout != "C" or value.element != array.dtype:
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), arguments[2].type.as_pointer())
        builder.store(arguments[2], address, align=1)

    return types.void(array, index, value), emit


@intrinsic
def join(typing: Any, first: Any, second: Any) -> Any:
    """Two like vectors as one of twice the length, which lives in twice the registers."""
    if first != second:
        return None
    lanes = ir.VectorType(_INDEX, 2 * first.count)(list(range(2 * first.count)))
    joined = Vector(first.element, 2 * first.count)
    return joined(first, second), lambda context, builder, _, values: builder.shuffle_vector(*values, lanes)


def _converted(vector: Vector, element: Any) -> Any:
    floats = Vector(element, vector.count)
    return floats(vector), lambda context, builder, _, values: builder.uitofp(values[0], context.get_value_type(floats))


@intrinsic
def to_float32(typing: Any, vector: Any) -> Any:
    """The nearest floats to unsigned integers."""
    return _converted(vector, types.float32)


@intrinsic
def to_float64(typing: Any, vector: Any) -> Any:
    return _converted(vector, types.float64)


@intrinsic
def high_product(typing: Any, first: Any, second: Any) -> Any:
    """The upper half of each product of unsigned integers: `second` times the fraction that `first` stands for."""
    if first != second:
        return None
    bits = first.element.bitwidth
    double = ir.VectorType(ir.IntType(2 * bits), first.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.mul(*(builder.zext(argument, double) for argument in arguments))
        return builder.trunc(builder.lshr(product, double([bits] * first.count)), arguments[0].type)

    return first(first, second), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start bringing a vector into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        to_read, to_keep, as_data = _INDEX(0), _INDEX(3), _INDEX(1)
        builder.call(
            get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, to_read, to_keep, as_data]
        )

    return types.void(array, index), emit


@intrinsic
def spread(typing: Any, scalar: Any) -> Any:
    """The scalar in every lane."""
    vector = Vector(scalar)
    return vector(scalar), lambda context, builder, _, values: broadcast(context, builder, values[0], scalar, vector)


@intrinsic
def view(typing: Any, vector: Any, element: Any) -> Any:
    """The same bytes as a vector of another element, such as `numba.float32`."""
    viewed = Vector(element.instance_type, vector.count * vector.element.bitwidth // element.instance_type.bitwidth)
    return viewed(vector, element), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(viewed)
    )


@intrinsic
def any_set(typing: Any, vector: Any) -> Any:
    """Whether any bit of any lane is set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = builder.icmp_unsigned("!=", arguments[0], arguments[0].type(None))
        whole = ir.IntType(vector.count)
        return builder.icmp_unsigned("!=", builder.bitcast(lanes, whole), whole(0))

    return types.boolean(vector), emit


@intrinsic
def mask(typing: Any, byte: Any) -> Any:
    """The eight bits of a byte as truth values, lowest first."""
    vector = Vector(types.boolean, 8)
    return vector(types.uint8), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(vector)
    )


@intrinsic
def where(typing: Any, truths: Any, first: Any, second: Any) -> Any:
    """In each lane `first` if the truth value holds, else `second`."""
    if first != second or truths != Vector(types.boolean, first.count):
        return None
    return first(truths, first, second), lambda context, builder, _, values: builder.select(*values)


def _on_floats(name: str, vector: Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, full_name = arguments[0].type, f"llvm.{name}.v{vector.count}f{vector.element.bitwidth}"
        return builder.call(get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), full_name), arguments)

    return (vector(vector), emit) if isinstance(vector.element, types.Float) else None


@intrinsic
def floor(typing: Any, vector: Any) -> Any:
    return _on_floats("floor", vector)


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    return _on_floats("sqrt", vector)


def _define(function: Any, on_integers: Any, on_floats: Any, compares: bool = False) -> None:
    """Define a binary function lane by lane, between like vectors or between a vector and a scalar.

    A typing rule and an instruction compile much faster than an `overload`, which builds a function per use.
    """

    def instruction(left: Any, right: Any) -> tuple[Any, Any]:
        vectors = {operand for operand in (left, right) if isinstance(operand, Vector)}
        if len(vectors) != 1:
            return None, None
        vector = vectors.pop()
        return vector, on_floats if isinstance(vector.element, types.Float) else on_integers

    def result(left: Any, right: Any) -> Vector | None:
        vector, defined = instruction(left, right)
        return None if defined is None else Vector(types.boolean, vector.count) if compares else vector

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, defined = instruction(*signature.args)
        operands = zip(arguments, signature.args, strict=True)
        return defined(builder, *(broadcast(context, builder, *operand, vector) for operand in operands))

    @infer_global(function)
    class _Rule(AbstractTemplate):
        def generic(self, operands: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            vector = result(*operands) if len(operands) == 2 else None
            return None if vector is None else vector(*operands)

    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *operands)(emit)


def _comparisons(symbol: str) -> tuple[Any, Any]:
    return (lambda b, x, y: b.icmp_unsigned(symbol, x, y)), (lambda b, x, y: b.fcmp_ordered(symbol, x, y))


def _choice(compare: Any) -> Any:
    return lambda builder, first, second: builder.select(compare(builder, first, second), first, second)


_Builder = ir.IRBuilder
for _name, _instructions in {
    "add": (_Builder.add, _Builder.fadd),
    "sub": (_Builder.sub, _Builder.fsub),
    "mul": (_Builder.mul, _Builder.fmul),
    "truediv": (None, _Builder.fdiv),
    "and": (_Builder.and_, None),
    "or": (_Builder.or_, None),
    "xor": (_Builder.xor, None),
    "lshift": (_Builder.shl, None),
    "rshift": (_Builder.lshr, None),
}.items():
    _define(getattr(operator, f"__{_name}__"), *_instructions)
    _define(getattr(operator, f"__i{_name}__"), *_instructions)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), *_comparisons(_symbol), compares=True)
_define(min, *map(_choice, _comparisons("<")))
_define(max, *map(_choice, _comparisons(">")))


@type_callable(operator.invert)
def _type_invert(context: Any) -> Any:
    return lambda vector: vector if isinstance(vector, Vector) and not isinstance(vector.element, types.Float) else None


@lower_builtin(operator.invert, Vector)
def _invert(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.not_(arguments[0])
