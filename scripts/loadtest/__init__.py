"""Load tests for a running Pantograph: steady, overload and soak."""
