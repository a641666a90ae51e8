"""The manual says what the program does."""
