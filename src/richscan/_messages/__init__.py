"""What a gateway calls beside `parse`: streams, turns, and the tools for one message."""
