"""What happens to pictures: every format read and written, and every operation on pixels."""
