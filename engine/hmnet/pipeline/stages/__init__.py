"""The steps after the first pass. Each takes a finished segment and returns one."""
