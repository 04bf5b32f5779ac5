"""Formulas as the pages typeset them."""

from functools import partial

from gp.trees.text.mathml import mathml

DIGITS = 5
typeset = partial(mathml, digits=DIGITS)
