"""`pantograph resize`, as a user runs it."""
