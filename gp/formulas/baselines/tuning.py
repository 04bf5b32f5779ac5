"""The numbers that tune the plain models."""

# Stepwise regression.
SCREENED_ROWS = 2048  # enough to tell which term is next
MAX_CELLS = 1_000_000  # inputs times rows; a wide table is screened on fewer rows
MIN_ROWS = 300
BINS = 8  # of an input, between its quantiles; they show a wave of two periods
SHORTLIST = 6  # inputs whose shapes are all tried in a step, and as many products with a term
MULTIPLIERS = 8  # of a formula's terms and inputs
MAX_PAIRED = 2000  # inputs whose products are all screened
DRAFTS = 6  # fitted in each step
MAX_STEPS = 16
PATIENCE = 2  # steps that do not shorten the description
KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles for a kink, which the fit then moves
FREQUENCIES = (1.0, 1.8, 3.0, 4.5)  # in radians for each standard deviation
PEAK_WIDTHS = (0.01, 0.04, 0.15, 0.5)  # in standard deviations
MIN_NOVELTY = 1e-6  # the share of a term that the formula's terms must leave unexplained
LUCK = 4.0  # times one row's share of the loss: what a further term must gain
MIN_SIDE = 3  # rows on either side of a threshold

# Shrunk linear models.
PENALTIES = 15  # on the path of a ridge or a lasso
RIDGE_RANGE = (1e-3, 1e2)  # the least over the number of rows, and the greatest
MIN_PENALTY = 1e-13  # which keeps redundant terms from dividing by 0
LASSO_RIDGE = 1e-4  # a little of it steadies the lasso's path among such terms
MAX_MEAN_LEVERAGE = 0.85
MAX_LEVERAGE = 0.999
REWEIGHTINGS = 12  # at most, for a loss other than squared error
SETTLED = 1e-3  # a relative change in the loss at which reweighting stops
EXACT_LEVERAGE_ROWS = 2048  # with more, every row is given the mean leverage
MAX_TERMS = 900  # a longer sum is nested too deeply to be read back
MAX_LASSO_TERMS = 100
MAX_SELECTED = 30  # terms, by forward selection; a model with more does better shrunk
MAX_MULTIPLIED = 12  # inputs, for the model with their products
MAX_CURVED = 50  # inputs, for the additive models
HINGES = (0.25, 0.5, 0.75)  # quantiles of each input

# What a linear model has to gain over a constant, in nats, beside its leave-one-out loss.
LINE_NATS = 0.5
SELECTED_PRICE = 0.25  # for each selected term, times the logarithm of the number of rows
SHRUNK_NATS = 2.0  # so that idle inputs stay out of a clear law
ADDITIVE_NATS = 2.0  # more, for squares or hinges
SMALL_TABLE_NATS = 60.0  # more again, over the number of rows: among few, curves run wild
TERM_NATS = 0.05  # twice that if the lasso picked it
FEW_INPUTS = 4  # with more, ridge on all of them has a price of its own:
RIDGE_SHARE = 0.06  # of the loss
MIN_GAIN = 0.7  # over the mean; some penalty always gains a little on noise
LASSO_PRICE = 0.2  # for each term, times the logarithm of their number, against a sparse formula
WILDEST_MEAN = 10.0  # times the largest target, that a generalised linear model may predict nearby
