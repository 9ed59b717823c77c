"""`site`: finds the kind of thing that a site is about, and the links that lead to such things."""
