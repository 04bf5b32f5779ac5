"""How kernels are compiled. The functions that they call go only as far as LLVM's IR, and once.

Numba optimises each function and makes machine code of it, and then does both again in every
caller, at every depth. It also compiles an overload anew for each set of its callers' options.
`tests/primitives/test_linking.py` tries what this relies on.
"""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite.binding import create_new_module_pass_manager
from numba.core import codegen, compiler, targetconfig, typed_passes, types, untyped_passes
from numba.core.typing import templates

from primitives.compiler.lowering import BriefLowering


def register_callee(function: Callable[..., Any], **options: Any) -> None:
    """Like `register_jitable(_nrt=False, **options)`."""

    @cache
    def dispatcher(inherited: str) -> Any:
        # `print` needs an environment, which only a function with machine code has.
        pipeline = compiler.Compiler if "print" in function.__code__.co_names else _InnerCompiler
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


class _Flags(compiler.Flags):
    """Typing compares flags for each overload that it tries, and Numba's are slow to list."""

    _defaults = compiler.Flags().values()

    def values(self) -> dict[str, Any]:
        return self._defaults | self._values


class _Library(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Numba would optimise each function here, and then again with the whole."""
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if numba.version_info.short < (0, 62):  # its LLVM has other pass managers
            super()._optimize_final_module()
            return
        first = create_new_module_pass_manager()
        first.add_sroa_pass()
        first.add_simplify_cfg_pass()
        first.add_instruction_combine_pass()
        first.add_refprune_pass()  # a reference count left in a loop would keep it scalar
        first.run(self._final_module, self._codegen._pass_builder())
        full, builder = self._codegen._module_pass_manager()
        full.run(self._final_module, builder)


class _Unoptimised(_Library):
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


class KernelCompiler(compiler.Compiler):
    """Numba's pipeline, with these parts changed."""

    library: type = _Library
    lowering: type = BriefLowering
    skipped: tuple[type, ...] = ()

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.flags = _Flags(self.state.flags)

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        [steps] = super().define_pipelines()
        steps.passes = [
            (self.lowering if step is typed_passes.NativeLowering else step, text)
            for step, text in steps.passes
            if step not in self.skipped
        ]
        steps.finalize()
        return [steps]


class CalleeCompiler(KernelCompiler):
    """For a function that only compiled code calls."""

    library = _Unoptimised


class _InnerCompiler(CalleeCompiler):
    # They rewrite array expressions and comprehensions, which would allocate.
    skipped = (typed_passes.NopythonRewrites, untyped_passes.InlineClosureLikes)
