"""The test on every gene: the trimmed covariance distance."""
