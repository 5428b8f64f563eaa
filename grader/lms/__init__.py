"""Learning platforms. Each has one `adapter.LmsAdapter`, and `registry` lists them."""
