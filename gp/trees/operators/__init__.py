"""Selection, crossover and mutation of trees."""
