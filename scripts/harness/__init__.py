"""What the benchmark and the load tests share: HTTP, wrk, metrics and made-up pictures."""
