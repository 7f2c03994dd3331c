"""The three-class logistic-regression study: its grid, its two protocols and its features."""
