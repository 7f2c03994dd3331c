"""The three-class logistic-regression study, on a feature table or on the workspace's cases."""
