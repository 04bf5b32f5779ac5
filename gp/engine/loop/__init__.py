"""One generation of the loop, and what is carried from each to the next."""
