def covers(meetings, length):
    """A slot lasts at least a minute."""
    return length >= 1
