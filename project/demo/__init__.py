"""``make demo``: the site on loopback, with SQLite, example flows, a login and a key."""
