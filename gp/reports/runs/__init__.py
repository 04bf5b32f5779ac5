"""What reports are about: results, checkpoints and fitted estimators, each as a `Run`."""
