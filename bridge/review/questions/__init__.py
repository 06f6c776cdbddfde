"""Where a review's questions come from: a fixed detector and a policy, or models that change."""
