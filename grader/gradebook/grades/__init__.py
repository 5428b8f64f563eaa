"""Grade computation from raw scores, marks and the policy, and the history of score changes."""
