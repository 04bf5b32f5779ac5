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
FLOOR_MARGIN = 16  # a fit goes this far below the loss that counts as exact

COVARIANCE_DAMPING = 1e-14  # just enough to invert equations with a redundant parameter
MAX_INFLATION = 1e6  # of an error by the other parameters; past it, rounding sets the figure
SNAPPED_ROUNDING = 1e-10  # of a snapped constant; a smaller error only says that the data is exact
