"""The default policy for one fixed model, which learns from the answers."""
