"""`stolp loan-book`: the demo's table as a file."""

import click

lazy from stolp_service.loan_book import loan_book
lazy from stolp_service.tables import write_csv


@click.command("loan-book")
@click.option("--rows", type=click.IntRange(1, 1_000_000), default=3000, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Another seed gives other applicants.")
@click.option("--downturn", is_flag=True, help="Riskier applicants, to see drift.")
def print_loan_book(rows: int, seed: int, downturn: bool) -> None:
    """Print a synthetic loan book, as CSV. By default it is the one that the demo trains on."""
    click.echo(write_csv(loan_book(rows, seed, downturn)), nl=False)
