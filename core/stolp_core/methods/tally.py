"""Adding up the votes of stored objects."""

from stolp_core.arrays import Vector, Vector32
from stolp_core.kernels import subroutine


@subroutine
def tally(votes: Vector, degrees: Vector | Vector32) -> float:
    """The sum of each vote times its degree, in one fixed order. Four running sums keep the adder busy."""
    a = b = c = d = 0.0
    blocks = len(votes) // 4
    for block in range(blocks):
        i = 4 * block
        a += votes[i] * degrees[i]
        b += votes[i + 1] * degrees[i + 1]
        c += votes[i + 2] * degrees[i + 2]
        d += votes[i + 3] * degrees[i + 3]
    for i in range(4 * blocks, len(votes)):
        a += votes[i] * degrees[i]
    return (a + b) + (c + d)
