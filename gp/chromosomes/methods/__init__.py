"""Methods of search that are made for one kind of chromosome."""
