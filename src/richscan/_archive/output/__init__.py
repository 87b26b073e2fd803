"""Where results go, and in what form."""
