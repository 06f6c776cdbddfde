"""The default policy, which learns from the answers."""
