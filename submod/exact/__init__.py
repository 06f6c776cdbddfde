"""Better answers with time: what closes the gap between the best answer and the best bound."""
