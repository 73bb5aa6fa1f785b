"""Print the tables of docs/benchmarks.md: all of them, or those named."""

import argparse

from benchmarks import accuracy, training

TABLES = {
    "accuracy": accuracy.public_tables,
    "generated": accuracy.generated_tables,
    "reported": accuracy.reported_metrics,
    "training": training.against_ebm,
    "growth": training.growth,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", choices=[[], *TABLES])
    for name in parser.parse_args().tables or TABLES:
        TABLES[name]()
