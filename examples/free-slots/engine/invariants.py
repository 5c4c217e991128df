def slots_are_free(call, slots):
    """No slot overlaps a meeting."""
    meetings, _ = call
    return all(end <= begins or ends <= start for start, end in slots for begins, ends in meetings)


def length_only_filters(call, slots):
    """The slots are those for a length of 1 that are long enough."""
    meetings, length = call
    every = yield [meetings, 1]
    return slots == [[start, end] for start, end in every if end - start >= length]
