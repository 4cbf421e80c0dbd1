"""Numba's compiler, without two things that our kernels gain nothing from.

Numba optimizes each function, then each module, and makes machine code of it; and does all of that again
wherever the function is inlined. Here it happens once, for a whole kernel. It also tests each index for being
negative.
"""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import find_const, get_definition, guard
from numba.core.typed_passes import NoPythonSupportedFeatureValidation


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        pass


class _SubkernelLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # callers link this copy
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # for which LLVM makes no machine code
        super()._finalize_specific()


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndexes(FunctionPass):
    """Only a constant index still counts from the end."""

    _name = "graphpipe_unsigned_indexes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            is_indexing = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if is_indexing and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                if not _has_negative_constant(state.func_ir, node.index):
                    del state.calltypes[node]
                    state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


def _has_negative_constant(function: Any, index: Any) -> bool:
    definition = guard(get_definition, function, index)
    items = definition.items if getattr(definition, "op", None) == "build_tuple" else [index]
    constants = [guard(find_const, function, item) for item in items]
    return any(isinstance(constant, int) and constant < 0 for constant in constants)


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple(list(map(_unsigned, index)))
    return types.uintp if isinstance(index, types.Integer) else index


class KernelCompiler(Compiler):
    library_class = _KernelLibrary

    def define_pipelines(self) -> list[Any]:
        [passes] = super().define_pipelines()
        passes.add_pass_after(_UnsignedIndexes, NoPythonSupportedFeatureValidation)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class SubkernelCompiler(KernelCompiler):
    library_class = _SubkernelLibrary
