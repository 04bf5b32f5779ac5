"""The numbers that tune the mutations.

A number from 0 to 1 is the probability of what its name says. A pair is the least and the greatest
size of a random constant. How often each mutation is made is in `weights.py`.
"""

# The library of terms.
LIBRARY_TERMS = 192  # a few for each child of a generation
SCALE_ROWS = 32  # enough to tell a subtree's scale
BORROW = 0.35  # a part of a formula in the population, in place of an input
BORROWED_NODES = 9
MAX_OPERATORS, OPERATOR_SKEW = 2.4, 1.5  # a term has 0, 1 or 2, the fewer the likelier
TERM_IN_FUNCTION = 0.5
SQUARE_FUNCTION = 0.15  # as in sin(x)**2
INVERT_TERM = 0.2
CONSTANT_TERM = 0.1
MULTIPLY = 0.45  # else a term's parts are divided
SUM_IN_FUNCTION = 0.25  # sums go only inside a function, since a graft adds terms anyway
ADD_IN_FUNCTION = 0.08  # of which this much is addition: differences are commoner in laws

# Putting a subtree through a function.
USUAL_SCALE = (0.02, 50.0)  # outside this, an argument is always rescaled
RESCALE_ARGUMENT = 0.5
ARGUMENT_SCALE = (0.3, 4.0)  # where functions bend
GENTLE_ARGUMENT = 0.7  # else it may go up to the next, for a wave of several periods
LARGEST_ARGUMENT = 30.0
SHIFT_ARGUMENT = 0.25
EXTRA_CONSTANT = (0.3, 3.0)  # a shift, or a further argument

# Graft.
GRAFT_SITES, GRAFT_TERMS = 3, 32  # so about a hundred are rated for each that is made
GRAFT_AT_ROOT = 0.2
GRAFT_DAMPING = 1e-9
MIN_NOVELTY = 1e-7  # the share of a term that the present derivatives must leave unexplained
GRAFT_AS_DIVISOR = 0.35  # a factor is 1/(1 - c*t)
GRAFT_AS_EXPONENTIAL = 0.15  # or exp(c*t), and else 1 + c*t

# Reshape.
ONE_RESHAPING = 0.7  # else two in a row
RESHAPE_AT_ROOT = 0.1
RESHAPING_GROWTH = 20  # nodes, beside two terms
REUSE_OWN_SUBTREE = 0.5  # in place of a term from the library
REUSED_NODES = 13
POWERS = (-1.0, -1.0, -1.0, 0.5, 0.5, -0.5, -0.5, 2.0, 2.0, -2.0)  # as often as laws have them
REMOVE_TO_NUMBER = 0.2  # else to an argument
EXTEND_BY_DIVISOR, EXTEND_BY_FACTOR, EXTEND_BY_BRACKET = 0.1, 0.2, 0.4  # the rest add a term
BRACKET_OF_UNIT_TERM = 0.1  # of those brackets, this much have 1 + t or 1 - t
UNIT_COEFFICIENT = 0.3  # for a term that is added, if it is of a like scale
LIKE_SCALE = 10.0
NEW_TERM = (0.05, 1.0)  # relative to what it joins
SHIFT, RAISE = 0.75, 0.75  # at least one of them happens
SHIFT_SIZE = (0.1, 3.0)
SHIFT_AFTER_SWAP = 0.6
SWAP_SHIFT_SIZE = (0.5, 2.0)
SCALE_CHANGE = 5.0  # a subtree whose scale has changed more is brought back to it
RESTORE_SCALE = 0.3  # otherwise too

# Rearrange.
MOVE_FACTOR = 0.7  # else constants are rounded
FACTOR_FROM_BRACKET = 0.7  # else from anywhere in the formula
PART_OF_PRODUCT = 0.7  # at each level, else the whole product is the factor
FACTOR_OUT = 0.6  # else multiply out
COLLECT = 0.4  # the terms that lack the factor stay outside
FURTHEST_ROUNDING = 0.25
ROUND_CONSTANT = 0.6

# Exponents.
EXPONENT_INPUTS = 9
EXPONENT_ROWS = 128  # enough to round them, and the child is fitted to all rows afterwards
MAX_EXPONENTS = 30  # the fit's time grows with their square
LARGEST_EXPONENT = 15.0  # a larger one has run away
EXPONENT_STEPS = 20  # more than usual, as many parameters start far off
EXPONENT_TOLERANCE = 0.003
FREE_BRACKET = 0.5
FREE_CONSTANT, FREE_TERM = 0.5, 0.9
ROUND_ALL_EXPONENTS = 0.75  # else only those that cost little, which allows real powers
ROUND_TO_WHOLES = 0.5  # else to halves
EXPONENT_DAMPING = 1e-9

# Scans.
SCANNED_ROWS = 256
SCANNED_INPUTS = 9  # in a wider table, only the formula's own
SCANNED_NODES = 15  # the most of a part that may stand in for another
REPLACEMENTS = 8  # with an intercept, and as many without
REFIT_SLACK = 3.0  # times the loss, that refitting all constants may well win back
SCAN_ROUNDING = 1e-15  # of the target's squares, which an exact fit counts as leaving
NODE_COST = 0.3  # in the logarithm of the loss
STRAIGHT = 0.999  # the correlation of a function with its argument, above which a line is tried
WAVE_FREQUENCIES = (4.0, 200.0, 0.7)  # from, to and by, in radians for each standard deviation
WAVE_CLIP = 0.75  # a quantile of the rows' parts in a periodogram, so that a few do not rule it
WAVES = 3
WAVE_POWER = 18.0  # noise has 1 on average, and the largest of a million such is near 14
