"""Where to put facilities: sites, clients and the distances between them."""
