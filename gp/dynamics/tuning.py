"""The numbers that tune the search for differential equations."""

# The sample that systems are compared on.
SAMPLED_TIMES = 600  # more would seldom change which system is best
WINDOWS = 6, 24  # the fewest and the most stretches that long series are cut to
LEAST_SAMPLED = 30  # values of each state
THINNED_CHANGE = 0.005  # of a column's variance: half its mean squared change between kept times

# The integrator.
TOLERANCE_IN_NOISE = 0.05  # of the noise's deviation; the error estimate is itself pessimistic
DERIVATIVE_TOLERANCE = 0.01  # in one step, of a state's derivative by its own start
MEAN_STEPS, MOST_STEPS = 40, 1000  # between two times; a candidate that needs more is given up
SIMULATION_TOLERANCE = 1e-10  # relative
ROUGH_TOLERANCE = 1e-5  # of a scale, for a simulation that only rates a candidate
SIMULATION_STEPS = 2_000_000  # and MEAN_STEPS more for each time

# Noise. Deviations are shares of a state's scale.
LEAST_MEASUREMENT_NOISE = 1e-8  # a fit this close is exact
LEAST_PROCESS_NOISE = 1e-10  # which keeps the filter's covariance positive
FIRST_NOISE = 0.1
REVIVED_SHARE = 0.03  # of a variance, given to each kind of noise, since 0 could not regrow
REVIVED_SHAPE = 1e-3  # likewise, to even and to relative noise
FIRST_ROW_WEIGHT = 50  # over the number of times, is added to its weight of 1
NEIGHBOURS_SHARE = 0.02  # of the size that relative noise follows, so that it is never 0
MAX_PACE, PACE_GROWTH = 20.0, 3.0  # how far a slow update of a variance is extrapolated
NOTABLE_PROCESS_NOISE = 1e-3  # less may be the error of a solver or of an interpolation
VARIANCE_STEP = 1e3  # the most that one step changes a variance by

# Gauss-Newton steps.
SEARCH_STEPS, FINAL_STEPS = 20, 60
SEARCH_TOLERANCE, FINAL_TOLERANCE = 0.2, 1e-3  # nats
ALLOWED_RISE = 1.0  # nats; a new linearisation may show that the last one promised too much
FIRST_RISE = 0.02  # more for each value in the first step, whose path is not yet its own
USUAL_VALUES = 2000  # with more, the tolerances and the allowed rise grow in proportion
RETRIES = 4  # of a step that made things worse
DIVISOR_STEP = 3.0  # the most that one step changes a template's divisor by, as a factor
CONVERGED = 1.0  # nats; a fit has not converged if a full step promises more
RESTARTS = 8  # of a template that has not, from its parameters' starts times factors of about e
OPTIMISM = 4.0  # a fit is given up if this many times its last gain would not reach the cutoff

# Description length, in nats.
PROCESS_NOISE_PRICE = 15.0  # what it costs not to reproduce the data by simulation alone
SIMULATION_PRICE = 10.0  # times the share of variance that a run from the first row misses
CLOSE_FIT, VERY_CLOSE_FIT = 1e-2, 1e-4  # residuals between these are more and more a solver's own
TIMES_PER_PRICE = 50  # in a very close fit, each this many times add the form's price again
TERM_NATS = 0.7  # for one more term
DEGREE_NATS = 0.0, 0.7, 1.4, 3.2, 6.0, 8.0  # by a monomial's degree, beside naming its inputs
CURVE_NATS = 1.0  # for a term that is no monomial, beside its nodes
FUNCTION_NATS = 2.0  # for each of its functions after the first
HIDDEN_PRICE = 0.3  # of a constant, for a factor of 1 as in sin(x), since angles are common
FEW_TIMES = 40  # prices are 1 + this over the number of times: among few, some term fits by luck
FEWEST_TIMES = 20  # that count there, or else no term could pay for itself in a handful of rows
REACH = 12.0  # a candidate that is further behind the best is not kept

# The library of terms.
WAVES = 3  # the highest peaks of the periodogram, at which waves in the time are tried
OVERSAMPLING, MOST_FREQUENCIES = 10, 4000  # so that a peak's wave keeps in phase throughout
MAX_MONOMIALS = 35  # the degree is the highest that keeps to this, from 2 to MAX_DEGREE
MAX_DEGREE = 5
MAX_PAIRED = 4  # with more inputs, the only terms in two of them are monomials
REMEMBERED_TERMS = 40  # of those that the formula search found for one equation
BEAM_WIDTH = 12
SUBSETS_PER_SIZE = 3  # that get a full fit
MORE_TERMS = 3  # than an equation has
COLLINEAR = 1e-11  # a term with less of its own than this share of its length is not added

# What a formula search proposes.
FIRST_GENERATIONS, MOST_GENERATIONS = 20, 160  # doubling with each round
TARGET_SHARES = 1e-3, 1e-1  # of the noise that counts as the process's; more smooths less
START_STEPS, START_TOLERANCE = 60, 1e-4  # for a starting formula; curves are slow to settle
START_SPREAD = 0.5  # of the logarithms of their numbers, once the plain ones have been tried
PROPOSED_STARTS, PROPOSED_SMALL, PROPOSED_LARGE = 3, 12, 2  # that get a full fit
PROPOSED_GAIN = 0.03  # of the loss, that a formula must have over a smaller one

# Rounds.
EXCHANGES = 8  # the best rated sums for one equation that get a full fit
EXPANSIONS = 3  # the best systems whose terms are exchanged after a search, if none improves
CEILINGS = 1e-3, 3e-2, 1.0  # on the deviation of measurements, in successive restarts
DEFAULT_ROUNDS = 12
PATIENCE = 3  # rounds without a gain that end a default search
GAIN = 1.0  # nats that count as one
EXACT = 3 * LEAST_MEASUREMENT_NOISE

# Finishing.
FINISHING_SHARE = 0.05  # of max_time, kept back
POLISHED = 6  # leaders that are fitted thoroughly before one is chosen
NEGLIGIBLE = 1e-3  # of a rate; in a very close fit, a smaller term must cut the residuals by e
SNAPPING_PRECISION = 0.01  # a constant that is known less well is not snapped
SNAPPING_NATS = 6.0  # that a snap may save beyond the price of a constant

# What a model keeps for its report.
EXCERPTS, EXCERPT_TIMES = 4, 1000
