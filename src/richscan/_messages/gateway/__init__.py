"""What stands between a model's API and a client: the chunk filter and the line server."""
