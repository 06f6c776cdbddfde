"""Where to put facilities: sites, clients and the distances between them.

Every call takes the same four steps:

1. `problem` checks the arguments, and `reading` turns the distances into one kind of `Distances`.
2. The call's own module poses a submodular function of the sites, for `maximize` or `cover`.
3. `service` sends the clients to the chosen sites.
4. `plan` gives that back in the user's labels and units.
"""
