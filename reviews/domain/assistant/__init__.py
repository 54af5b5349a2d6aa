"""Ask the model for opinions and drafts, and say how it did. Prompts are in `reviews.assistant`."""
