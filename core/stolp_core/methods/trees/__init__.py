"""What the two tree methods share: node arrays, traversal, growth and pruning."""
