"""Programs as C99, which needs only math.h and also compiles as C++."""

import math
import re
import unicodedata
from textwrap import indent
from typing import ClassVar

from gp.trees.text.notation import ATOM, Expression
from gp.trees.text.traced_source import TracedSource, calls, codes_of, described, legend

_SAME = """sqrt cbrt hypot exp exp2 expm1 log log2 log10 log1p erf erfc floor ceil trunc rint fmod
    copysign fmin fmax sin cos tan sinh cosh tanh isnan isinf isfinite"""
_INVERSES = "sin cos tan tan2 sinh cosh tanh"
_FUNCTIONS = {name: name for name in _SAME.split()} | {"absolute": "fabs", "float_power": "pow"}
_FUNCTIONS |= {f"arc{name}": f"a{name}" for name in _INVERSES.split()}

_KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
    char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval
    constexpr constinit continue decltype default delete do double dynamic_cast else enum explicit
    export extern false float for friend goto if inline int long mutable namespace new noexcept not
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
    restrict return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using
    virtual void volatile wchar_t while xor xor_eq"""
_MACROS = "math_errhandling", "errno", "linux", "unix", "i386"

# No column's name ends in an underscore.
_CLASSIFIER = """
// A probability for each class.
void predict_proba({parameters}, double *out) {{
    double best_ = -INFINITY, total_ = 0;
    class_scores({arguments}, out);
    for (int k_ = 0; k_ < {count}; k_++) {{
        out[k_] = (out[k_] < 0 ? out[k_] : 0) - log1p(exp(-fabs(out[k_])));
        best_ = fmax(best_, out[k_]);
    }}
    for (int k_ = 0; k_ < {count}; k_++) total_ += out[k_] = exp(out[k_] - best_);
    for (int k_ = 0; k_ < {count}; k_++) out[k_] /= total_;
}}

// The likeliest class: {legend}.
double predict({parameters}) {{
    const double classes_[] = {{{codes}}};
    double scores_[{count}];
    int best_ = 0;
    class_scores({arguments}, scores_);
    for (int k_ = 1; k_ < {count}; k_++) best_ = scores_[k_] > scores_[best_] ? k_ : best_;
    return isnan(scores_[0]) ? NAN : classes_[best_];
}}
"""


class CSource(TracedSource):
    language = "C"
    reserved = (*_KEYWORDS.split(), *_MACROS, *_FUNCTIONS.values(), "class_scores", "out")
    assignment = "const double {} = {};"
    templates: ClassVar = {
        **calls(_FUNCTIONS, _FUNCTIONS.values()),
        "square": "pow({}, 2)",
        "cube": "pow({}, 3)",
        "where": "({} ? {} : {})",
        "float": "({} ? 1.0 : 0.0)",
        "logical_and": "({} && {})",
        "logical_or": "({} || {})",
        "logical_xor": "(!({}) != !({}))",
        "logical_not": "!({})",
    }

    def source(self) -> str:
        model, names, known = self.model, self.column_names, self.read_labels()
        results, parameters = self.results(), ", ".join(f"double {name}" for name in names)
        if model.classes:
            results = list(map(self._score, results, model.base_rates))
            results = [f"-{results[0]}", *results] if len(results) == 1 else results
        results = [f"{known} ? {each} : NAN" if known else each for each in results]
        if not model.is_single:
            heading = f"void {model.function_name}({parameters}, double *out)"
            lines = [f"out[{index}] = {each};" for index, each in enumerate(results)]
        else:
            heading, lines = f"double predict({parameters})", [f"return {results[0]};"]
        notes = [f"// {n}: {described(c)}\n" for n, c in zip(names, model.columns, strict=True)]
        body = indent("\n".join(self.assignments + lines), "    ")
        source = f"#include <math.h>\n\n{''.join(notes)}{heading} {{\n{body}\n}}\n"
        return source + bool(model.classes) * _CLASSIFIER.format(
            parameters=parameters,
            arguments=", ".join(names),
            count=len(model.classes),
            legend=legend(model.classes),
            codes=", ".join(map(repr, codes_of(model.classes))),
        )

    def _score(self, log_odds: str, base_rate: float) -> str:
        z, _ = self.reused((log_odds, ATOM))
        return f"(isnan({z}) ? {base_rate!r} : fmax(fmin({z}, 1e300), -1e300))"

    def new_name(self, label: str) -> str:
        """In ASCII, and unlike any macro, since each C library defines its own."""
        plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
        plain = re.sub(r"\W+", "_", plain).strip("_")
        return super().new_name(plain.lower() if re.match("[A-Z][A-Z_]", plain) else plain)

    def literal(self, value: float) -> Expression:
        text = repr(value)
        return self.number(
            text if math.isfinite(value) else text.replace("inf", "infinity").upper()
        )
