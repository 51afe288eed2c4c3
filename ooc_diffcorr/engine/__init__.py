"""Memory, the cache, tasks, clusters and progress."""
