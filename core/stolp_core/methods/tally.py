"""Adding up the votes of stored objects."""

from stolp_core.arrays import Matrix, Vector, Vector32
from stolp_core.kernels import inlined


@inlined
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


@inlined
def tally_columns(votes: Vector, degrees: Matrix, sums: Matrix) -> None:
    """The `tally` of each column of `degrees`, to the last bit, in row 0 of `sums`, which has four rows."""
    sums.fill(0)
    for i in range(len(votes)):
        vote, running = votes[i], i % 4 if i < len(votes) // 4 * 4 else 0
        for column in range(sums.shape[1]):
            sums[running, column] += vote * degrees[i, column]
    for column in range(sums.shape[1]):
        sums[0, column] = (sums[0, column] + sums[1, column]) + (sums[2, column] + sums[3, column])
