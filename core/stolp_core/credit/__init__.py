"""What a lender needs beyond a probability."""
