"""Programs in JAX and PyTorch, with their constants in a vector that can be trained."""

import keyword
import math
from textwrap import indent
from typing import ClassVar

from gp.trees.symbols import Symbol
from gp.trees.text.notation import ATOM, Expression
from gp.trees.text.traced_source import Model, TracedSource, calls, codes_of, described, legend
from primitives.tracing import UFUNCS

_OPERATORS = "add subtract multiply divide less less_equal greater greater_equal equal not_equal"
_IN_JAX = [name for name in UFUNCS if name not in (*_OPERATORS.split(), "negative", "heaviside")]
_UNLIKE_NUMPYS = "cbrt", "degrees", "radians", "rint", "sign", "fabs", "power"
_IN_TORCH = [*(name for name in _IN_JAX if name not in _UNLIKE_NUMPYS), "erf", "erfc"]

_FUNCTION = """

def {name}(X, constants=constants):
    X = {as_table}
    if X.ndim != 2 or X.shape[1] != {columns}:
        raise ValueError(f"X must have the shape (rows, {columns}), not {{tuple(X.shape)}}")
{body}
"""
_CLASSIFIER = """

def predict_proba(X, constants=constants):
    return {nn}.softmax({log_sigmoid}(class_scores(X, constants)), 1)


def predict(X, constants=constants):
    # The likeliest class: {legend}.
    scores = class_scores(X, constants)
    classes = {library}.asarray({codes}, dtype=scores.dtype, device={device})
    return {library}.where({library}.isnan(scores[:, 0]), scores[:, 0], classes[scores.argmax(1)])
"""
_MODULE = """

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.constants = torch.nn.Parameter(constants.clone())

    def forward(self, X):
        return {}(X, self.constants)
"""


class TensorSource(TracedSource):
    """`constants` collects the values that the source reads from a vector of that name."""

    reserved = (
        *("X", "constants", "float", "tuple", "ValueError"),
        *("jax", "jnp", "torch", "__debug__", *keyword.kwlist),
    )
    library: str
    preamble: str
    """Takes the values of the constants."""
    literal_template: str
    spellings: ClassVar[dict[str, str]]
    """What differs between the libraries in `_FUNCTION` and `_CLASSIFIER`."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.constants: list[float] = []
        self._values: dict[str, float] = {}

    def source(self) -> str:
        model, library = self.model, self.library
        names, known = self.column_names, self.read_labels()
        results = [f"{library}.broadcast_to({each}, X.shape[:1])" for each in self.results()]
        if model.classes:
            results = list(map(self._score, results, model.base_rates))
            results = [f"-{results[0]}", *results] if len(results) == 1 else results
        if known:
            results = [f"{library}.where({known}, {each}, float('nan'))" for each in results]
        result = results[0] if model.is_single else f"{library}.stack([{', '.join(results)}], 1)"
        lines = [f"{n} = X[:, {i}]  # {described(model.columns[i])}" for i, n in enumerate(names)]
        body = indent("\n".join([*lines, *self.assignments, f"return {result}"]), "    ")
        text = _FUNCTION + _CLASSIFIER * bool(model.classes)
        return self.preamble.format(self.constants) + text.format(
            name=model.function_name,
            columns=len(names),
            body=body,
            library=library,
            legend=legend(model.classes),
            codes=codes_of(model.classes),
            **self.spellings,
        )

    def _score(self, log_odds: str, base_rate: float) -> str:
        limits = "posinf=1e300, neginf=-1e300"
        return f"{self.library}.nan_to_num({log_odds}, nan={base_rate!r}, {limits})"

    def constant(self, symbol: Symbol, value: float) -> Expression:
        text = f"constants[{len(self.constants)}]"
        self.constants.append(value)
        self._values[text] = value
        return text, ATOM

    def literal(self, value: float) -> Expression:
        text = repr(value) if math.isfinite(value) else f"float('{value}')"
        return self.literal_template.format(text), ATOM

    def operation(self, name: str, *operands: Expression) -> Expression:
        """A whole exponent is not trained, since a negative base allows no other."""
        if name == "float_power" and (value := self._values.get(operands[1][0], 0.5)) % 1 == 0:
            operands = operands[0], self.literal(value)
        return super().operation(name, *operands)


class JaxSource(TensorSource):
    language, library, literal_template = "JAX", "jnp", "jnp.float64({})"
    preamble = """import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)  # the precision of the fit

constants = jnp.array({})
"""
    spellings: ClassVar = {
        "as_table": "jnp.asarray(X, float)",
        "nn": "jax.nn",
        "log_sigmoid": "jax.nn.log_sigmoid",
        "device": "None",
    }
    templates: ClassVar = {
        **calls(_IN_JAX, (f"jnp.{name}" for name in _IN_JAX)),
        "erf": "jax.lax.erf({})",
        "erfc": "jax.lax.erfc({})",
        "where": "jnp.where({}, {}, {})",
        "float": "jnp.where({}, 1.0, 0.0)",
    }


class TorchSource(TensorSource):
    language, library, literal_template = "PyTorch", "torch", "X.new_tensor({})"
    preamble = "import torch\n\nconstants = torch.tensor({}, dtype=torch.float64)\n"
    spellings: ClassVar = {
        "as_table": "torch.as_tensor(X, dtype=constants.dtype, device=constants.device)",
        "nn": "torch",
        "log_sigmoid": "torch.nn.functional.logsigmoid",
        "device": "scores.device",
    }
    templates: ClassVar = {
        **calls(_IN_TORCH, (f"torch.{name}" for name in _IN_TORCH)),
        "float_power": "torch.pow({}, {})",
        "rint": "torch.round({})",
        "where": "torch.where({}, {}, {})",
        "float": "({}).to(X.dtype)",
    }

    def source(self) -> str:
        return super().source() + _MODULE.format(self.model.function_name)
