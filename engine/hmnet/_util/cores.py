"""How many cores to use."""


def usable_cores() -> int:
    """Follows a container's CPU quota."""
    import joblib  # a tenth of a second, which short recordings do without

    return int(joblib.cpu_count())
