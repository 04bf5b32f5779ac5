"""Watch a sentence emerge from random letters."""

import string

import gp

TARGET = "Methinks it is like a weasel"


def right_letters(text):
    return sum(letter == wanted for letter, wanted in zip(text, TARGET, strict=True))


genome = gp.Text(len(TARGET), string.ascii_letters + " ")
run = gp.Evolution(gp.Problem(genome, right_letters, "max", target=len(TARGET)), seed=1)
for generation in run:
    if generation.number % 10 == 0 or run.done:
        print(f"{generation.number:4}  {generation.best}")
