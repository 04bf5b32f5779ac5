"""Running on several cores or machines: threads, worker processes and islands."""
