"""The two ways in which work on a program stops."""


class Undefined(Exception):
    """What is being written has no defined result, or cannot stand here, so it is taken back."""


class Failure(Exception):
    """A compiler got a program wrong. A program that is cut down must keep failing with the same `kind`."""

    def __init__(self, kind, detail):
        super().__init__(kind, detail)
        self.kind, self.detail = kind, detail

    def __str__(self):
        return f"{self.kind}: {self.detail}"
