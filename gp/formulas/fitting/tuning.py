"""The numbers that tune the fitting of parameters."""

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
REFIT_STEPS = 5000  # for a formula that the user wrote
REFIT_ROW_STEPS = 2_000_000  # the most steps times rows
CONVERGED = 1.0  # over the number of rows: a larger gain would move a constant by its error
LAST_STEPS = 6  # of Gauss-Newton, each after placing the thresholds
SETTLED = 1e-9  # the share of the loss that such a step must promise
REDUNDANT = 1e-11  # a singular value below this, relative to the largest, is rounding
FLOOR_MARGIN = 16  # a fit goes this far below the loss that counts as exact

COVARIANCE_DAMPING = 1e-14  # just enough to invert equations with a redundant parameter
ROUNDING = 1e-16
MAX_INFLATION = 1e10  # of an error by the other parameters; past it, rounding sets the figure
MIN_SUPPORT = 0.02  # 1 less a row's leverage; below it, the row's residual says nothing
SANDWICH_ROWS = 16_384  # at a time, which bounds the memory
SNAPPED_ROUNDING = 1e-10  # of a snapped constant; a smaller error only says that the data is exact
