"""The numbers that tune model selection."""

SAMPLE_ROWS = 16_384  # of a larger table; more would seldom change which formula is best

# Description length, in nats.
NUMBER_NATS = 1.5  # for a number's node, and for plain arithmetic
FUNCTION_NATS = 4.0  # for a function that is not listed
BUILT_IN_NATS = dict.fromkeys(("+", "-", "*", "neg"), NUMBER_NATS)
BUILT_IN_NATS |= {"/": 1.7, "square": 2.0, "sqrt": 2.5}  # so that a line wins a tie with a curve
BUILT_IN_NATS |= dict.fromkeys(("step", "if_then_else"), 7.0)  # any row may be the threshold
NESTING_NATS = 2.0  # for a function within another
NESTED_POWER_NATS = 1.3  # for a square or a root within another, or within a function
INPUT_PRICE = 0.6  # of the nats that name which inputs are used; their nodes pay the rest
HIDDEN_PRICE = 1.0  # of a constant's nats, for a factor of 1 in a noisy fit
NODE_PRICE = 0.4  # of a node's nats, since many trees give nearly the same function
SMALL_TABLE_PRICE = 3.0  # more, over the number of rows: among few, some term always fits by luck

# The leave-one-out loss. A row's support is 1 less its leverage.
LEVERAGE_DAMPING = 1e-10  # which keeps redundant parameters from adding leverage
HIDDEN_LEVERAGE = 1e-9  # normal equations nearer to singular than this lose some to the damping
MIN_SUPPORT = 1e-3  # bounds how far one residual is magnified
LOW_SUPPORT = 0.05  # below this a row is fitted almost alone, and its prediction is a guess

# Stability.
PROBE_TILES = 16  # for an archive; an episode makes do with one
NEIGHBOUR_STEP = 0.1  # of the way to another row: near enough to show ripples, not curvature
EDGE_PROBES = 0.3  # the share that start from a row at an input's extreme, where formulas fail
EXTRAPOLATION = 0.2  # how far probes go past a row, as a share of the way to another
MAX_REACH = 0.25  # of an input's range, past its extremes
REACH = 3.0  # the same, over the root of the number of rows
SMALL_COUNT = 3  # whole numbers that come down to this may well come to 0
WILDEST = 1e4  # times the target's variance; also what a result that is not finite counts as
RIPPLE_NATS = 15.0  # past this price, ripples cost only its logarithm, so a true wave can pay
RIPPLE_OF_A_STEP = 0.1  # about the share of the probes that straddle a threshold in the middle
EXPECTED_TURN = 0.5  # of the change between neighbouring values; a parabola needs 0.125
MAX_WIGGLE = 10.0  # times the loss, which a true wave can pay
WILDEST_BOUND = 30.0  # times the plausible range; interval arithmetic overstates a bound
UNBOUNDED_NATS = 4.0  # for a formula that may not be finite somewhere within the inputs' ranges
LARGEST_EXPONENT = 60.0  # of an exponential; past it, a logistic curve is a step in disguise
STEEP_NATS = 8.0
UNBOUNDED_SHARE = 0.03  # of its loss too, as in a large table nats are cheap
TRUSTED_ERROR = 0.03  # of the variance; formulas that leave less are let off: laws have poles too

# The archive.
FINISHED_PER_OFFER = 4  # finishing takes many fits
RESHAPED_PER_OFFER = 3  # new members whose brackets are tried to other powers
RESHAPING_REACH = 25.0  # nats behind the best, that doing without two constants can make up
SAVING_PER_CONSTANT = 6.0  # nats that finishing may save
CONSTANTS_SAVED = 3  # at most, unless the fit is exact
SCAN_GAIN = 3.0  # nats, after which the new best formula is scanned too
NOISY_ERROR = 0.01  # of the variance; a best formula that leaves more is far from being a law

# The robust archive.
ROBUST_ROWS = 1024
AS_INFINITY = 1e30  # times the target's median size, so that no power of it overflows
EXCHANGED = 4  # an archive's leaders, that go to the robust one or come from it

# Relative errors.
RELATIVE_LEAD = 2.0  # nats by which they must describe the data better
RELATIVE_LEAD_PER_ROW = 4.0  # that wins whatever the error
GAMMA_LEAD_PER_ROW = 1.0  # the same for a target above 0, which then gets the gamma deviance
EXACT_RELATIVE_ERROR = 1e-4  # that rounding may leave in the small values of an exact fit
LARGEST_RELATIVE_ERROR = 0.15  # past this, weighting would cost the large values too much

# Outliers. Sizes are in root mean squares of the other rows' residuals.
ROWS_PER_OUTLIER = 10
SUSPECT = 5.0  # a fit is tried without such a row
GROSS = 12.0  # an outlier's least residual
HEAVY_TAIL = 6.0  # if another row's is larger, the noise has a heavy tail and no outliers
GAP = 2.5  # how many times the next largest residual an outlier's must be
WORST_SHARE = 0.7  # of the loss, in the worst tenth of the rows; normal noise has 0.44 there
TERM_NODES = 4  # that one rare effect may take, as in "+ 5*rare"
PEAK_MISFIT = 0.25  # by which the loss with a peak may exceed that without its rows

# The final choice.
INFLUENTIAL_ROWS = 4  # a lead that comes from this few is checked without them
ROWS_PER_INFLUENTIAL = 12  # in a smaller table, no row can be spared
SHARE_TO_EARN = 0.4  # of its extra cost, as those rows were picked against the formula
SHORT_SIZE = 18  # nodes; each further one has to be worth having, as well as significant
VARIANCE_PER_NODE = 3e-4  # so it must gain this much R²
LOSS_PER_NODE = 0.15  # or, in a close fit, this share of the loss
ADDITIVE_LENGTH = 0.5  # what a node of a sum of squares or hinges counts as
LONGEST_LINE = 25.0  # nodes that a line counts as at most, so that it is never far ahead
IDLE_INTERCEPT = 1.5  # standard errors from 0, within which a plain model does without one
ROWS_OF_A_PEAK = 3  # fewer neighbours could well be chance
LARGEST_TRUTH_TABLE = 64  # rows; a larger one gives enough evidence anyway
