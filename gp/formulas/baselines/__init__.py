"""Plain models that every formula has to beat: stepwise regression, ridge and the lasso."""
