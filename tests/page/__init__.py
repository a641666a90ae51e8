"""The page, and results, in browsers."""
