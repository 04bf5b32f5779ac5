"""The numbers that tune the fitting of parameters."""

import math

FIRST_DAMPING = 1e-4  # Levenberg-Marquardt's, on equations scaled to a unit diagonal
MIN_DAMPING = 1e-13  # which keeps Cholesky's factor finite for redundant parameters
DAMPING_AFTER_SUCCESS = 0.1  # factors, as in Marquardt's rule but quicker to rise
DAMPING_AFTER_FAILURE = 30.0
MIN_DAMPING_AFTER_FAILURE = 1e-7  # so that one failure is enough to leave Gauss-Newton
VALLEY_DAMPING = 1e-10  # a fit that stalls above this tries again with less: a valley may lead far
DAMPING_IN_A_VALLEY = 1e-3

WORST_TRIAL = 1e3  # times the last loss; a trial that is worse is not worth solving for
LINEAR_GAIN = 0.1  # the share of the loss that solving for the linear parameters must promise
OPTIMISM = 2.0  # later steps may gain this many times what the next one promises

SEARCH_STEPS = 8  # children inherit their parameters, so a fit goes on over the generations
SEARCH_TOLERANCE = 0.3  # over the number of rows: a smaller gain is within the noise
REFIT_STEPS = (40, 5000)  # for a formula that the user wrote: the more, the fewer rows
DESCENTS = ((0.5, False), (math.inf, True), (0.1, True), (math.inf, False))  # stride, projection
FIRST_STEPS = 30  # of each of those, before it goes on freely
REFIT_ROW_STEPS = 2_000_000  # the most steps times rows
CONVERGED = 1.0  # over the number of rows: a larger gain would move a constant by its error
LAST_STEPS = 6  # of Gauss-Newton, each after placing the thresholds
SETTLED = 1e-10  # over the number of rows: the share of the loss that a step must promise
SAME_MINIMUM = 1e-6  # two fits whose losses differ by a smaller share are as good
REDUNDANT = 1e-11  # a singular value below this, relative to the largest, is rounding
RUNAWAY = 1e4  # times its start, beyond which a parameter with no effect is taken to diverge
FLOOR_MARGIN = 16  # a fit goes this far below the loss that counts as exact

ORTHOGONAL_STEPS = 50  # each with a fit of the constants
ORTHOGONAL_HALVINGS = 6  # of a row's shift, if that would take it further from the curve
SETTLED_SHIFT = 1e-5  # error bars
SLOPE_STEP = 1e-4  # likewise

COVARIANCE_DAMPING = 1e-14  # just enough to invert equations with a redundant parameter
ROUNDING = 1e-16
MAX_INFLATION = 1e10  # of an error by the other parameters; past it, rounding sets the figure
MISFIT_DEVIATIONS = 6.0  # of a group's χ², past which its noise is taken to be its own
EXACT_NOISE = 1e-10  # of a prediction: what an exact fit may leave
ABSORBED = 1e-7  # the share of a shared constant's effect that must be left by those of the groups
MIN_SUPPORT = 0.02  # 1 less a row's leverage; below it, the row's residual says nothing
BLOCK_ROWS = 16_384  # of a Jacobian at a time, which bounds the memory
NOISE_POWERS = (0.0, 0.5, 1.0, 1.5, 2.0)  # of the prediction, that the noise's variance may grow as
UNEVEN_NOISE_NATS = 1.5  # that such a power must gain over even noise
LEAST_PREDICTION = 0.02  # a quantile of their sizes, below which the noise falls no further
SNAPPED_ROUNDING = 1e-10  # of a snapped constant; a smaller error only says that the data is exact
