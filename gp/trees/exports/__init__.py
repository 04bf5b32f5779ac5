"""Programs in forms that need nothing of this package: SymPy, LaTeX and NumPy source."""

from gp.trees.exports.numpy_source import python_source
from gp.trees.exports.symbolic import to_sympy
from gp.trees.exports.typesetting import latex

__all__ = ["latex", "python_source", "to_sympy"]
