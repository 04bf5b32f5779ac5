"""The numbers that tune the finishing of formulas."""

POLISH_STEPS = 40
POLISH_TOLERANCE = 1e-3  # over the number of rows: far below what the data can tell
FINAL_TOLERANCE = 1e-13  # for the chosen formula, whose digits are shown
STEPS_ON_ALL_ROWS = 3  # of a large table; the sample's constants are nearly right
TOLERANCE_ON_ALL_ROWS = 0.01  # over the number of rows
GROUP_STEPS = 200  # a group with few rows may have a long way to go
GROUP_TOLERANCE = 1e-8  # over the number of rows
SECOND_START_ROWS = 10_000  # up to which groups are also fitted straight from the user's numbers
NODES_FOR_A_SECOND_LOOK = 2  # past the chosen formula's, where inputs have errors

OTHER_POWERS = (0.5, 2.0, -1.0, -0.5)  # that a bracket is tried to
REARRANGEMENTS = 96  # random ones of a formula
ROUNDINGS = 12  # the likeliest are tried, as each takes a fit
FURTHEST_ROUNDING = 6.0  # standard errors
LARGEST_PHASE = 1e15  # past this, floats lie too far apart to tell quarter turns
MIN_SHORTENING = 0.1  # nats; less would be rounding, and could go on for ever

# The shortest form of an exact formula.
COMPARED_ROWS = 64  # enough to tell two formulas apart; the archive then checks all
ROUNDING_GROWTH = 1e4  # times the loss, as another order of operations rounds otherwise
BEAM = 3  # the smallest forms not yet rearranged, in each step
DETOUR = 8  # nodes past the smallest form; multiplying out takes some before terms cancel
SHORTENING_PATIENCE = 6  # steps
NODES_PER_POLE = 6  # that a formula may grow by, to be finite where an input is 0

SAME_LOSS = 1e-6  # a share of the loss that is only the tolerance of a fit
SAME_FIT = 1e-3  # likewise, for a fit that was not finished

SNAPPING_PRECISION = 0.01  # a constant known less well than this is near some simple number anyway
SIMPLE_PRECISION = 0.15  # the same where constants are pure numbers, which tend to be simple
PINNED_WITHIN = 3.5  # standard errors, for a factor that is left out as 1
UNMEASURED = 1e3  # a factor with a larger error is redundant
IDLE_KINK = 8.0  # nats; a kink that gains less is no more than the rows at the very end
MAX_FACTOR_NATS = 6.0  # nats beside its own; more means that fitting it made the formula wild
IRRATIONAL_EVIDENCE = 4.0  # further nats for π, so that under 1 constant in 500 is one by luck
MAGNITUDE_NATS = 1.7  # to write the size of a constant that may lie anywhere within six decades
LARGEST_PART = 32  # of a simple fraction, as numerator or denominator
LARGEST_SMALLER_PART = 4
FRACTION_NATS = 1.0  # for not being 1, and again for having two parts
DOUBLING_NATS = 0.4  # for each factor of 2, which is the commonest in laws
ODD_PART_NATS = 1.3  # times the logarithm of what is left
DECIMAL_NATS = 4.5  # for a round decimal, beside its digits
MAX_DIGITS = 9

MIN_DIGITS = 4
CHECKED_ROWS = 1000
VISIBLE_CHANGE = 0.05  # from rounding, over the residuals' root mean square
MIN_VISIBLE = 1e-5  # the same for an exact fit, over the target's standard deviation
VISIBLE_LOG_ODDS = 0.005  # the same for a likelihood

MIN_FRONT_GAIN = 1e-6  # of the loss, for a larger formula to earn its place on the front
