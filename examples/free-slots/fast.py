DAY = 480


def free_slots(meetings, length):
    if not all(0 <= start < end <= DAY for start, end in meetings):
        raise ValueError("a meeting must take time and lie inside the day")
    slots, free_from = [], 0
    for start, end in [*sorted(meetings), [DAY, DAY]]:
        if start - free_from > length:
            slots.append([free_from, start])
        free_from = max(free_from, end)
    return slots
