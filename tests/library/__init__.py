"""The engine without HTTP, through the example program."""
