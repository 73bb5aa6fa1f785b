"""Background work. The `jobs` table is the record; the queue only tells a worker which row to look at."""
