"""Search forms: what they ask, what a browser would send, and how their results are paged."""
