"""One benchmark for each paper behind the estimators. docs/papers.md holds the results."""
