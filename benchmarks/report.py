"""Results as Markdown, printed row by row since some take minutes."""


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def row(*cells):
    """A share is printed to three places, without its leading zero."""
    shown = (f"{cell:.3f}".replace("0.", ".", 1) if isinstance(cell, float) else cell for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)
