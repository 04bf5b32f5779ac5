"""The numbers that tune the episodes, and when a search stops."""

POPULATION = 128
CROSSOVER_RATE = 0.1  # subtrees seldom fit another formula without new constants
SAME_KIND_WEIGHT = 6  # how many times it counts to be beaten by a formula of the same functions
SAME_LOSS = 1e-5  # formulas whose losses differ by a smaller share are duplicates
OFFERED = 32  # to the archives, of an episode's last population
OFFERED_SOLVED = 4  # of one with a transform, which seldom pays

MAX_GENERATIONS = 60  # of an episode
FIRST_GENERATIONS = 8  # the first episode only finds out what the data is like
GROWTH_IN_GENERATIONS = 12  # with each episode, so that a short search is well spent too
PATIENCE = 12  # generations without progress
PROGRESS = 0.05  # the share of the loss that must go for a generation to count
PROGRESS_IN_NOISE = 4.0  # the same, over the number of rows, if that is less

FEW_ROWS = 128  # enough to find an exact law, or to shorten one
SOME_ROWS = 256  # for a law in a little noise
FIRST_NOISY_ROWS, MANY_ROWS = 256, 4096  # doubling with each episode, as small gains need more
SMALL_SIZES = (14, 17, 20, 24, 29, 38)  # a low cap leaves no room for a series in place of a law
EXPLORING_EVIDENCE = 24.0  # the rows that its sample counts as, so each constant is dear
EPISODE_CYCLE = 4  # all but one of these explore, or deepen if the data is noisy
LONG_FORMULA = 30  # nodes, past which deepening seldom fits exponents
KINK_CYCLE = 5  # one of these explores with min and max
WIDE = 24  # with more inputs, mutations draw from a shortlist
PROMISING_INPUTS, RANDOM_INPUTS = 10, 8  # on it, beside the best formula's
ALTERNATIVE_CYCLE = 3  # one of these goes to the other view of suspect rows
EPISODES_WITH_SUSPECTS = 3  # after which suspects that are not confirmed are let back in
ROUNDS_AT_ONCE = 4  # the most that are planned together, so that they can run side by side

# Other views of the data.
PLAIN_EPISODES = 2  # before any is tried; most laws need no more
EARLY_ROUNDS = 2  # after which a noisy table gets transforms only when it is explored
VIEW_ROWS = 50  # with fewer, they would only offer more ways to overfit
MOST_TRANSFORMED = 12  # inputs; a wider table is seldom one equation
EXCHANGES, PARTS = 3, 2  # in a round: inputs that are solved for, and parts of a found formula
TRANSFORMED_SIZES = (20, 26, 26, 34)
BRIEF_GENERATIONS, BRIEF_PATIENCE, BRIEF_PROGRESS = 24, 6, 0.15  # the right one gains at once
DESCEND = 0.4  # the chance that a part is sought deeper in the formula
REPLACE = 0.7  # and that it takes the place of others, and does not only join them
ROBUST_CYCLE = 3  # while there seem to be poles, only one of these rounds uses the plain loss

# Inputs that enter only together.
SLOPE_STEP = 1e-7  # of an input's value
MERGED_POWERS = (0.0, 1.0, -1.0, 2.0, -2.0)  # k in a*b**k
LARGEST_POWER = 5.0  # of an input that is divided out
SYMMETRY_MISFIT = (0.02, 0.3)  # a limit is drawn from these, as the formula may be rough or close
NEARLY_ONE = 0.02  # k in a + k*b is rounded from this far, beside its misfit

EXACT_GAIN = 0.5  # nats that count as an improvement: a little less than the cheapest node
NOISY_GAIN = 3.0  # in noise, a smaller one is as likely luck
ROBUST_GAIN = 0.2  # for each row, in the robust archive, which a default search then waits for
SHORT_ENOUGH = 15  # nodes of an exact formula, up to which it is not scanned for shorter parts
NODES_PER_EXTRA_EPISODE = 12  # that an exact formula is given to get shorter
EPISODES_FOR_OUTLIERS = 3  # more, in which a term may yet explain them

DEFAULT_WORK = 2400.0  # a few seconds
ROWS_PER_WORK = 200  # a generation costs 1, and 1 more for each this many rows
WORK_WITH_GROUPS = 2.0  # times that
MIN_WORK = DEFAULT_WORK / 4  # a default search that gets nowhere stops after this
PATIENCE_IN_WORK = 2  # and this many times the work that its last improvement took
POOR_CHI_SQUARED = 2.0  # for each row; above it, a default search does not stop early
SEARCHES_IN_FULL = 2  # more, as for many classes, share the work of this many
PILOT_GENERATIONS = 20  # for the slopes that turn errors in the inputs into weights
CONCLUDING_SECONDS = 0.03  # kept back from `max_time` for the front
