"""Asks the CPU for memory ahead of its use: on large graphs, kernels mostly wait for memory."""

from functools import cached_property
from typing import Any

from numpy.typing import NDArray

# How many steps of a loop to look ahead: about as many misses as a core can have under way.
AHEAD = 16


class _Prefetch:
    """`prefetch(array, index)` in a kernel. It never reads, so any index is safe."""

    def __call__(self, array: NDArray[Any], index: int) -> None:
        pass

    @cached_property
    def _numba_type_(self) -> Any:
        from llvmlite import ir
        from numba import types
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            array = context.make_array(signature.args[0])(context, builder, arguments[0])
            offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
            address = builder.gep(builder.bitcast(array.data, ir.IntType(8).as_pointer()), [offset])
            # For reading, into every level of the cache, and as data.
            options = [ir.IntType(32)(value) for value in (0, 3, 1)]
            kind = ir.FunctionType(ir.VoidType(), [address.type, *(option.type for option in options)])
            builder.call(
                builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), [address, *options]
            )

        def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
            return types.void(array, types.int64), generate

        self._intrinsic = intrinsic(prefetch)
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


prefetch = _Prefetch()
