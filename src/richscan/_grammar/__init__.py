"""What a model may write. No other place spells a marker."""
