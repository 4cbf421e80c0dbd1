"""Writing arcs in kernels."""

from graphpipe.types.arrays import Records

from .jit import subkernel


@subkernel
def set_arc(arcs: Records, index: int, ilabel: int, olabel: int, cost: float, target: int) -> None:
    arc = arcs[index]
    arc.ilabel = ilabel
    arc.olabel = olabel
    arc.cost = cost
    arc.target = target
