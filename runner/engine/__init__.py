"""Plan a sweep as one computation, and run it."""
