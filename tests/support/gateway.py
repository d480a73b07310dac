"""What the fakes share."""

from functools import partial


def through(quirks, answer, request):
    """A quirk is a function of a request and of the function that passes it on."""
    for quirk in reversed(quirks):
        answer = partial(quirk, forward=answer)
    return answer(request)
