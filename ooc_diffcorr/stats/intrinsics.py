"""Two things that kernels need and numba does not offer. Both affect speed alone."""

from typing import Any

import numba.extending
from llvmlite import ir
from numba.core import cgutils

# Kernels leave out the first parameter, which type checkers would not follow.
intrinsic: Any = numba.extending.intrinsic


@intrinsic(prefer_literal=True)
def on_stack(_: Any, size: Any, dtype: Any) -> Any:
    """`np.empty` for a constant size, on the stack of the lean kernel that calls it.

    The compiler knows that nothing overlaps such an array. For any other, it checks that at the
    start of each vector loop, which costs more than a short loop does.
    """
    kind = numba.types.Array(dtype.dtype, 1, "C")

    def allocate(context: Any, builder: Any, *_: Any) -> Any:
        item, array = context.get_data_type(kind.dtype), context.make_array(kind)(context, builder)
        data = cgutils.alloca_once(builder, item, size.literal_value)
        data.align = 64  # a cache line
        length, step = map(cgutils.intp_t, (size.literal_value, context.get_abi_sizeof(item)))
        context.populate_array(
            array, data=data, shape=[length], strides=[step], itemsize=step, meminfo=None
        )
        return array._getvalue()

    return kind(size, dtype), allocate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask the processor to fetch an element ahead of need. It may lie past the array's end."""

    def ask(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        arguments = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, into L1, as data
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, arguments)

    return numba.void(array, index), ask
