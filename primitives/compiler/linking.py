"""Compiles the functions that kernels call only as far as LLVM's IR, and only once.

Numba optimises each function and makes machine code of it, and then does both again in every
caller, at every depth. It also compiles an overload anew for each set of its callers' options.
`tests/primitives/test_linking.py` tries what this relies on.
"""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import codegen, compiler, targetconfig, typed_passes, types
from numba.core.typing import templates


def register_callee(function: Callable[..., Any], **options: Any) -> None:
    """Like `register_jitable(_nrt=False, **options)`."""

    @cache
    def dispatcher(inherited: str) -> Any:
        # `print` needs an environment, which only a function with machine code has.
        pipeline = compiler.Compiler if "print" in function.__code__.co_names else _ToIR
        plain = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        return numba.njit(pipeline_class=pipeline, **plain, **options)(function)

    def for_this_caller(_: Any) -> Any:
        flags = targetconfig.ConfigStack.top_or_none()
        return dispatcher(repr(flags and (flags.fastmath, flags.forceinline)))

    template = templates.make_overload_template(
        function, lambda *_, **__: function, {}, strict=False, inline="never"
    )
    template._get_jit_decorator = lambda _: lambda: for_this_caller
    templates.infer_global(function, types.Function(templates.infer(template)))


class _ToIR(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = _Unoptimised(state.targetctx.codegen(), state.func_id.func_qualname)
        [steps] = super().define_pipelines()
        # That one fuses array expressions, which would allocate.
        steps.passes = [e for e in steps.passes if e[0] is not typed_passes.NopythonRewrites]
        steps.finalize()
        return [steps]


class _Unoptimised(codegen.JITCodeLibrary):
    """It never reaches the execution engine. A kernel links it in, and optimises the whole."""

    _shared_module: Any

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _get_module_for_linking(self) -> Any:
        """With all that it calls, each linked once."""
        if self._shared_module is None:
            reached, others = [self], dict[Any, None]()
            for library in reached:  # which grows meanwhile
                for callee in library._linking_libraries:
                    if not isinstance(callee, _Unoptimised):
                        others[callee] = None
                    elif callee not in reached:
                        reached.append(callee)
            module = self._final_module.clone()
            for library in reached[1:]:
                module.link_in(library._final_module, preserve=True)
            for library in others:
                module.link_in(library._get_module_for_linking(), preserve=True)
            for function in module.functions:
                if not function.is_declaration and function.linkage.name == "external":
                    function.linkage = "linkonce_odr"  # so that it may be inlined and dropped
            self._shared_module = module
        return self._shared_module
