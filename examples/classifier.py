"""Tell iris species apart, with a formula for each that a botanist could check by hand."""

from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

import gp

iris = load_iris(as_frame=True)
X_fit, X_test, y_fit, y_test = train_test_split(
    iris.data, iris.target_names[iris.target], random_state=0
)
model = gp.SymbolicClassifier(generations=20, random_state=0).fit(X_fit, y_fit)

for species, program in model.program_.items():
    print(f"log-odds of {species} = {program.infix(3)}")
print(f"held-out accuracy: {model.score(X_test, y_test):.0%}")
