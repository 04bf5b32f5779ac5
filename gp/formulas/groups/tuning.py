"""The numbers that tune the fitting of groups."""

DIFFERING_NATS = 1.0  # for a constant that differs, beside half the logarithm of the number of rows
PRECISION_PRICE = 0.4  # of the nats of those digits, as cross-validation charges for them too
PROMISE = (
    0.5  # the share of its price that freeing a constant must be expected to gain, for a trial
)
MIN_FREEDOM = (
    0.01  # the share of the rows that counts as left over, however many constants there are
)
BORROWED_DAMPING = 1e-3  # from the other groups, for a constant that its own rows say little about
HALVINGS = 3  # of a group's own step, if it more than doubles that group's loss
