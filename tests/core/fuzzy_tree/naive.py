"""Residual elimination as the paper tells it: one row at a time, in exact fractions."""

from fractions import Fraction


class System:
    """Lines `[constant, entries...]`: one for each coefficient, then each row's slack."""

    def __init__(self, points, in_a, memberships):
        self.size = size = 1 + len(points[0])
        self.in_a, self.memberships = in_a, [Fraction(str(mu)) for mu in memberships]
        self.lines = [[Fraction(i + 1 == j) for j in range(size + 1)] for i in range(size)]
        for point, is_a in zip(points, in_a, strict=True):
            z = [Fraction(1), *map(Fraction, point)]
            self.lines.append([Fraction(0), *z] if is_a else [Fraction(-1), *(-x for x in z)])
        self.live, self.owners = list(range(len(points))), {}

    def slack(self, row):
        return self.lines[self.size + row]

    def coefficients(self):
        return [line[0] for line in self.lines[: self.size]]

    def pivot(self, row, column):
        old = list(self.slack(row))
        for line in self.lines:
            ratio = line[column] / old[column]
            line[:] = [ratio if j == column else line[j] - ratio * old[j] for j in range(len(old))]
        self.owners[column] = row

    def stage_one(self):
        for column in range(1, self.size + 1):
            if rows := [row for row in self.live if self.slack(row)[column]]:
                self.pivot(next((row for row in rows if self.slack(row)[0] < 0), rows[0]), column)

    def statistic(self):
        placed = [
            self.slack(row)[0] >= 0 if is_a else self.slack(row)[0] > -1 for row, is_a in enumerate(self.in_a)
        ]
        return sum((mu - q) ** 2 / mu for mu, q in zip(self.memberships, placed, strict=True) if mu < 1)

    def stage_two(self, critical, worst_first=False):
        while True:
            residuals = [row for row in self.live if self.slack(row)[0] < 0]
            crisp = [row for row in residuals if self.memberships[row] == 1]
            if not residuals or (not crisp and self.statistic() < critical):
                return
            row = min(crisp or residuals, key=lambda row: self.slack(row)[0] if worst_first else row)
            line = self.slack(row)
            if columns := [column for column in self.owners if line[column] > 0]:
                self.pivot(row, min(columns, key=lambda j: -line[j] if worst_first else self.owners[j]))
            else:
                self.live.remove(row)
