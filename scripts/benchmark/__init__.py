"""The benchmark: Pantograph over HTTP beside libvips in-process."""
