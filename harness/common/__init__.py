"""What several commands need: programs, the cache, compilers, launches and reports."""
