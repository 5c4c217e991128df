DAY = 480


def free_slots(meetings, length):
    """Return each free stretch [start, end] of at least `length` minutes, in order."""
    if not all(0 <= start < end <= DAY for start, end in meetings):
        raise ValueError("a meeting must take time and lie inside the day")
    free = set(range(DAY)).difference(*(range(start, end) for start, end in meetings))
    starts = sorted(minute for minute in free if minute - 1 not in free)
    ends = sorted(minute + 1 for minute in free if minute + 1 not in free)
    return [[start, end] for start, end in zip(starts, ends, strict=True) if end - start >= length]
