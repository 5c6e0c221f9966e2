"""Other protocols, translated at the edge. Nothing below this package knows of them."""
