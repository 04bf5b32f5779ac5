"""Shorter LLVM code for the commonest statements. It optimises to the same, but sooner.

Numba copies an array's whole descriptor to the stack for each item that is read or written, and
clears each variable after its last use. `tests/primitives/test_lowering.py` compares the two.
"""

from typing import Any

from numba import types
from numba.core import cgutils, lowering, typed_passes
from numba.core.compiler_machinery import register_pass
from numba.np import arrayobj


class _BriefLower(lowering.Lower):
    def delvar(self, name: str) -> None:
        model = self.context.data_model_manager[self.typeof(name)]
        if self.context.enable_nrt and model.contains_nrt_meminfo():
            super().delvar(name)

    def lower_getitem(self, kind: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (address := self._item_address(array, index)) is None:
            return super().lower_getitem(kind, expr, array, index, signature)
        of = self.typeof(array.name)
        item = arrayobj.load_item(self.context, self.builder, of, address)
        return self.context.cast(self.builder, item, of.dtype, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (address := self._item_address(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        of = self.typeof(array.name)
        item = self._cast_var(value, of.dtype)
        return arrayobj.store_item(self.context, self.builder, of, item, address)

    def _item_address(self, array: Any, index: Any) -> Any:
        """`None` unless it is an array with an integer for each axis, and unchecked bounds."""
        context, builder = self.context, self.builder
        of, by = self.typeof(array.name), self.typeof(index.name)
        kinds = by.types if isinstance(by, types.BaseTuple) else (by,)
        is_item = isinstance(of, types.Array) and of.ndim == len(kinds)
        if not is_item or context.enable_boundscheck:
            return None
        if not all(isinstance(kind, types.Integer) for kind in kinds):
            return None
        model, whole = context.data_model_manager[of], self.loadvar(array.name)
        given = self.loadvar(index.name)
        places = cgutils.unpack_tuple(builder, given) if by not in kinds else [given]
        shape = cgutils.unpack_tuple(builder, model.get(builder, whole, "shape"))
        strides = cgutils.unpack_tuple(builder, model.get(builder, whole, "strides"))
        places = [
            arrayobj.fix_integer_index(context, builder, *axis)
            for axis in zip(kinds, places, shape, strict=True)
        ]
        data = model.get(builder, whole, "data")
        return cgutils.get_item_pointer2(context, builder, data, shape, strides, of.layout, places)


@register_pass(mutates_CFG=True, analysis_only=False)
class BriefLowering(typed_passes.NativeLowering):
    _name = "brief_lowering"
    lowering_class = _BriefLower
