"""How programs of arrays are searched for, unless the user says otherwise."""

from gp.engine.operators import Mutation, one_of
from gp.engine.operators.tournament import tournament
from gp.engine.settings import Settings
from gp.trees.operators.parsimony import bucketed_parsimony
from gp.trees.operators.variation import insert_mutation, subtree_crossover
from gp.trees.operators.windows import window_mutation


def settings_for(usual: dict[Mutation, float], has_windows: bool) -> Settings:
    """A few unlike programs are built up step by step, so that most subtrees are already cached."""
    mutations = usual | {insert_mutation(): 3}
    if has_windows:
        mutations[window_mutation()] = 2
    return {
        "population": 100,
        "generations": 200,
        "select": tournament(2),
        "crossover": subtree_crossover(),
        "crossover_rate": 0.3,
        "mutate": one_of(mutations),
        "mutation_rate": 0.8,
        "survive": bucketed_parsimony(),
    }
