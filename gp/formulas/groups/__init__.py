"""One form for several groups of rows, with some constants for each group."""
