"""Black-box tests of the server: HTTP, limits, access, settings and operations."""
